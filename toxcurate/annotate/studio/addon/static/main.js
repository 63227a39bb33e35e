// The labelling page. Label Studio draws the form, and these modules take over its queue and its keys.

import * as controls from "./controls.js";
import * as drafts from "./drafts.js";
import * as form from "./form.js";
import * as queue from "./queue.js";

export function start(labelStream) {
  form.attach(labelStream);
  drafts.dropOrphans();
  controls.listen();
  return controls.run(queue.open);
}
