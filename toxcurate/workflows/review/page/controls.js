// The buttons of the commands, in their three places, and the clock among them.

import { clock, h } from "./dom.js";

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export class Controls {
  places = { playing: h("div.controls"), item: h("div.controls"), view: h("div.controls") };
  #clock = h("span.clock");
  #buttons = new Map();

  show(commands) {
    for (const command of commands.filter(({ button }) => button)) {
      const title = `${command.label} (${command.keys[0].replace("Arrow", "")})`;
      const button = h(`button.${command.style ?? ""}`, { title, onclick: command.run });
      this.#buttons.set(command, button);
      this.places[command.place].append(button);
      if (command.isBeforeClock) button.after(this.#clock);
    }
  }

  /** Call it at each frame. */
  tick(time, seconds) {
    setText(this.#clock, `${clock(time, 1)} / ${clock(seconds, 1)}`);
    for (const [{ button: text, applies, isOn }, button] of this.#buttons) {
      setText(button, typeof text === "string" ? text : text());
      button.toggleAttribute("hidden", Boolean(applies && !applies()));
      if (isOn) button.ariaPressed = isOn();
    }
  }
}
