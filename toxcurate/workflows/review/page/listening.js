// The view in which items are played: a source on its timeline, or a list of items one after another.

import { get } from "./api.js";
import { Cards } from "./cards.js";
import { commandsOf } from "./commands.js";
import { Controls } from "./controls.js";
import { clamp, counted, fill, h, link, pager } from "./dom.js";
import { Inspector } from "./inspector.js";
import { Player, sameReel } from "./player.js";
import { moveEdge } from "./spans.js";
import { Transcript } from "./transcript.js";
import { Waveform } from "./waveform.js";

const ITEMS_AHEAD = 2;
const HEARD_SECONDS = 1.5; // until an item has played this long, a key may have been meant for the one before it
const SEEK_SLACK_SECONDS = 0.001; // a seek can land just before the time asked for

export class Listening {
  entries = [];
  selected = null; // an entry
  card = null; // the selected entry's, once it has come
  source = null;
  playsOn = true; // from one item into the next
  #stopsAfterItem = false; // this once
  #playedOnFrom = null; // the id of the item from which the sound ran on into the selected one
  #pickedWord = "";
  #requests = 0;
  #seed = Math.floor(Math.random() * 1e9); // of a random sample
  #leaving = new AbortController();
  #title = h("div.title");
  #controls = new Controls();

  constructor({ item, ...parameters }, overview) {
    this.parameters = parameters;
    this.wantedItem = item;
    this.queue = overview.queues.find(({ name }) => name === parameters.queue);
    const showsSources = !parameters.source;
    this.cards = new Cards(parameters.search, (ids) => this.#showCards(ids));
    this.player = new Player({ onTick: () => this.#tick(), onEnded: () => this.#ended() });
    this.waveform = new Waveform(this.cards, {
      onSeek: (time) => this.seek(time),
      onMoveEdge: (entry, side, time) => moveEdge(this, entry, side, time),
    });
    this.transcript = new Transcript(this.cards, {
      showsSources,
      onPick: (id, piece) => this.#pick(id, piece),
      onEdit: (piece) => this.inspector.edit(piece),
    });
    this.inspector = new Inspector(this.cards, {
      showsSources, actions: this.#controls.places.item, onEditing: () => this.#stopAfterItem(),
    });
    this.deck = h("section.deck.card", { hidden: true }, this.waveform.element, this.#controls.places.playing);
    this.element = h("section.listening", {},
      h("div.bar", {}, this.#title, this.#controls.places.view),
      this.deck,
      h("div.side", {}, this.player.element, this.inspector.element),
      this.transcript.element);
    addEventListener("asking", () => this.player.pause(), { signal: this.#leaving.signal });
  }

  /** Whether one reel holds all the items. If not, each item is a reel of its own. */
  get isTimeline() {
    return Boolean(this.source?.reel);
  }

  async refresh() {
    const request = ++this.#requests;
    this.cards.expire();
    // A queue or a search keeps its items while they are worked through, though they may no longer belong.
    if (this.parameters.source || !this.commands) {
      const list = await get("list", { seed: this.#seed, ...this.parameters });
      if (request !== this.#requests && this.commands) return;
      if (!this.#leaving.signal.aborted) this.#showList(list);
    }
    this.transcript.show(this.entries);
    if (this.selected) await this.cards.load(this.selected.id);
  }

  close() {
    this.#leaving.abort();
    this.inspector.show(null);
    this.player.close();
    this.transcript.close();
  }

  /** Puts the sample and the selected item into the address, so that Back returns to them. */
  notePlace() {
    history.replaceState(null, "", link({ seed: this.#seed, ...this.parameters, item: this.selected.id }));
  }

  pickedWords() {
    const word = getSelection().toString() || this.#pickedWord || this.parameters.search;
    return word?.replace(/^[\p{P}\s]+|[\p{P}\s]+$/gu, "");
  }

  /** If the sound has only just run on into this item, pauses on the one before it, and returns true. */
  goBackIfUnheard() {
    const before = this.entries.find(({ id }) => id === this.#playedOnFrom);
    if (!before) return false;
    const { start, end } = this.selected;
    const played = this.player.time + this.#origin - (start ?? 0);
    if (played >= Math.min(HEARD_SECONDS, end ? (end - start) / 2 : Infinity)) return false;
    this.player.pause();
    this.#select(before);
    if (this.isTimeline) this.player.seek(before.start);
    return true;
  }

  seek(time) {
    this.#playedOnFrom = null;
    this.player.seek(time);
    this.#selectAt(time);
  }

  /** Plays the item so many places from the selected one. */
  step(places) {
    const place = clamp(this.entries.indexOf(this.selected) + places, 0, this.entries.length - 1);
    if (this.entries[place] && this.entries[place] !== this.selected) this.play(this.entries[place]);
  }

  /** From its start, or from a time in its source. `alone` stops it at its end, whatever `playsOn` says. */
  async play(entry, { from, alone = !this.playsOn } = {}) {
    this.#select(entry);
    this.#playedOnFrom = null;
    this.#stopsAfterItem = alone;
    if (!this.isTimeline) {
      const card = await this.cards.load(entry.id);
      if (entry !== this.selected) return;
      this.#load(card?.reel);
    }
    this.player.seek((from ?? entry.start ?? 0) - this.#origin);
    await this.player.play(this.isTimeline && alone ? entry.end : Infinity);
  }

  togglePlaying() {
    this.#stopsAfterItem = !this.playsOn;
    if (this.player.isPlaying) return this.player.pause();
    if (!this.isTimeline) this.#load(this.card?.reel); // in case it failed before
    const end = this.isTimeline && !this.playsOn && this.selected?.end;
    return this.player.play(end > this.player.time ? end : Infinity);
  }

  /** Where in its source the reel starts. */
  get #origin() {
    return this.isTimeline ? 0 : (this.selected?.start ?? 0);
  }

  #showList(list) {
    const [before, isFirst] = [this.selected, !this.commands];
    this.source = list.source;
    // An imported item that is a whole file has no times.
    const whole = (entry) => ({ ...entry, start: entry.start ?? 0, end: entry.end ?? this.source.reel.seconds });
    this.entries = this.isTimeline ? list.entries.map(whole) : list.entries;
    this.transcript.show(this.entries);
    this.#showTitle(list);
    if (isFirst) this.#controls.show((this.commands = commandsOf(this)));
    if (this.isTimeline) this.#load(this.source.reel);
    if (this.isTimeline) this.waveform.update({ entries: this.entries });
    const same = this.entries.find(({ id }) => id === (before?.id ?? this.wantedItem));
    const successor = this.entries.find(({ end }) => end > before?.start);
    this.#select(same ?? successor ?? this.entries[0], { scrolls: isFirst || !same });
    if (isFirst && same && this.isTimeline) this.player.seek(same.start);
  }

  #showTitle(list) {
    const { source, queue, parameters } = this;
    const language = source?.has_language && source.language && `language ${source.language}`;
    const facts = [counted(list.count, "item"), source?.channel, language, source?.problem, queue?.about];
    fill(this.#title,
      h("h1", { dir: "auto" }, source?.title ?? queue?.title ?? `“${parameters.search}”`),
      h("p", {}, facts.filter(Boolean).join(" · ")),
      source?.waits_for && h("p.waiting", {}, "It waits to be transcribed. Run ", h("code", {}, source.waits_for)),
      pager(parameters, list));
    this.element.classList.toggle("is-empty", !list.count);
  }

  #showCards(ids) {
    this.transcript.draw(ids);
    this.waveform.update();
    if (ids.includes(this.selected?.id)) this.#showSelected();
    this.#prepareNext();
  }

  #select(entry, { scrolls = true } = {}) {
    if (entry?.id !== this.selected?.id) [this.#pickedWord, this.#playedOnFrom] = ["", null];
    this.selected = entry;
    this.transcript.select(entry?.id, scrolls);
    this.waveform.update({ selected: entry });
    this.#showSelected();
    this.#prepareNext();
  }

  #showSelected() {
    const card = (this.card = this.selected && this.cards.peek(this.selected.id));
    this.inspector.show(card);
    if (!this.isTimeline && card !== undefined) this.#load(card?.reel);
  }

  #prepareNext() {
    const place = this.entries.indexOf(this.selected);
    const next = this.entries.slice(place + 1, place + 1 + ITEMS_AHEAD).map(({ id }) => this.cards.peek(id));
    if (!this.isTimeline) this.player.prepare(next.map((card) => card?.reel));
  }

  #load(reel) {
    if (!sameReel(reel, this.player.reel)) this.waveform.load(reel);
    this.player.load(reel);
    this.deck.hidden = !reel;
  }

  /** Between two items, either stays selected, so that its edge can be moved out to the playhead. */
  #selectAt(time) {
    if (!this.isTimeline) return;
    const hasBegun = ({ start }) => start - SEEK_SLACK_SECONDS <= time;
    const place = this.entries.findLastIndex(hasBegun);
    const [last, next] = [this.entries[place], this.entries[place + 1]];
    const isInSelected = this.selected && hasBegun(this.selected) && time <= this.selected.end;
    const isJustBefore = this.selected === next && !(time <= last?.end);
    if (!isInSelected && !isJustBefore && (last ?? next) !== this.selected) this.#select(last ?? next);
  }

  #pick(id, piece) {
    this.play(this.entries.find((entry) => entry.id === id), { from: piece?.start });
    this.#pickedWord = piece?.text;
  }

  /** While a text is being corrected, the sound does not run on into the next item. */
  #stopAfterItem() {
    this.#stopsAfterItem = true;
    if (this.isTimeline && this.player.isPlaying) this.player.play(Math.max(this.player.time, this.selected.end));
  }

  #ended() {
    if (!this.isTimeline && !this.#stopsAfterItem) this.#playOn(() => this.step(1));
  }

  /** `advance` may select another item, which the curator has not asked for. */
  #playOn(advance) {
    const before = this.selected;
    advance();
    if (this.selected !== before) this.#playedOnFrom = before?.id;
  }

  #tick() {
    const { time, seconds, isPlaying } = this.player;
    if (isPlaying && !this.inspector.isEditing) this.#playOn(() => this.#selectAt(time));
    this.waveform.tick(time, seconds);
    this.transcript.follow(isPlaying ? time + this.#origin : NaN);
    this.#controls.tick(time, seconds);
  }
}
