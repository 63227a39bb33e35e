// The table of videos or channels, with what each has yielded.

import { get } from "./api.js";
import { clock, counted, fill, h, link, number, pager } from "./dom.js";

const percent = (row) => (row.labelled ? `${Math.round((100 * row.found) / row.labelled)}%` : "–");

export class Sources {
  #results = h("div");
  #totals = h("dl.totals");
  #requests = 0;

  constructor(parameters, overview) {
    this.parameters = parameters;
    const classes = overview.of_interest.join(" or ");
    this.found = classes && classes[0].toUpperCase() + classes.slice(1);
    const by = (kind, title) =>
      h("a", { href: link({ by: kind }), "aria-current": (parameters.by ?? "video") === kind }, title);
    const filter = h("input", {
      type: "search", dir: "auto", placeholder: "Filter by title", "aria-label": "Filter by title",
      value: parameters.title ?? "",
      oninput: () => {
        Object.assign(parameters, { title: filter.value, offset: 0 });
        history.replaceState(null, "", link(parameters));
        this.refresh();
      },
    });
    this.element = h("section.sources", {},
      this.#totals,
      h("div.bar", {}, h("div.switch", {}, by("video", "By video"), by("channel", "By channel")), filter),
      this.#results);
  }

  async refresh() {
    const request = ++this.#requests;
    const table = await get("sources", this.parameters);
    if (request !== this.#requests) return;
    const { total } = table;
    const figures = [
      ["Sources", number(total.videos)],
      total.seconds && ["Length", clock(total.seconds)],
      ["Items", number(total.items)],
      ["Labelled", number(total.labelled)],
      this.found && [this.found, number(total.found) + (total.labelled ? ` · ${percent(total)}` : "")],
    ];
    fill(this.#totals, figures.filter(Boolean).map(([name, value]) =>
      h("div.card", {}, h("dt", {}, name), h("dd", {}, value))));
    const none = this.parameters.title ? "No title has that." : "No sources yet. Add some with “curate run”.";
    fill(this.#results,
      table.count ? h("div.card", {}, this.#table(table.rows)) : h("p.empty", {}, none),
      pager(this.parameters, table));
  }

  #table(rows) {
    const heading = (order, title, classes = "") =>
      h(`th.${classes}`, { "aria-sort": (this.parameters.order ?? "found") === order ? "other" : "none" },
        h("a", { href: link({ ...this.parameters, order, offset: 0 }) }, title));
    return h("table", {},
      h("thead", {}, h("tr", {},
        heading("title", "Title"), heading("seconds", "Length", "wide"), heading("items", "Items"),
        heading("labelled", "Labelled", "wide"),
        this.found && [heading("found", this.found), heading("share", "Yield")])),
      h("tbody", {}, rows.map((row) => this.#row(row))));
  }

  #row(row) {
    const isChannel = this.parameters.by === "channel";
    const below = isChannel ? counted(row.videos, "source") : [row.channel, row.problem].filter(Boolean).join(" · ");
    const share = h("span.track.wide");
    share.style.setProperty("--share", `${(100 * row.found) / (row.labelled || 1)}%`);
    return h("tr", {},
      h("td", {},
        h("a", { dir: "auto", href: link(isChannel ? { channel: row.id } : { source: row.id }) }, row.title),
        below && h("small", { dir: "auto" }, below)),
      h("td.wide", {}, row.seconds ? clock(row.seconds) : "–"),
      h("td", {}, number(row.items)),
      h("td.wide", {}, number(row.labelled)),
      this.found && [h("td", {}, number(row.found)), h("td", {}, share, h("span.share", {}, percent(row)))]);
  }

  close() {}
}
