// Building elements. Text only ever goes in as text nodes, since titles and transcripts come from strangers.

const present = (children) => children.flat(2).filter((child) => child || child === 0);

/** h("a.big", { href, onclick }, "text"). A property with a hyphen is set as an attribute. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-")) element.setAttribute(key, value);
    else element[key] = value;
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export const link = (parameters) => `#${new URLSearchParams(parameters)}`;

export const number = (value) => value.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** 83.5 seconds is 1:23.5 with one decimal. */
export function clock(time, decimals = 0) {
  const [whole, fraction] = time.toFixed(decimals).split(".");
  const two = (part) => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** Links to the pages before and after this one of a long list. */
export function pager(parameters, { count, page }) {
  const offset = Number(parameters.offset ?? 0);
  if (count <= page && !offset) return null;
  const to = (label, offset) => h("a", { href: link({ ...parameters, offset }) }, label);
  return h("p.pager", {},
    offset > 0 && to("Previous", Math.max(0, offset - page)),
    h("span", {}, `${number(offset + 1)} to ${number(Math.min(count, offset + page))} of ${number(count)}`),
    offset + page < count && to("Next", offset + page));
}
