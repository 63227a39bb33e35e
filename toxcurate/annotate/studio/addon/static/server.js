// Requests to Label Studio and to the add-on. Each gives JSON, or throws a `Failure`.

const { project } = document.querySelector("#toxcurate").dataset;
const TIMEOUT_MS = 30_000;

export class Failure extends Error {
  /** `status` is 0 when no reply came. */
  constructor(status) {
    super(status ? `The server answered with error ${status}.` : "The server cannot be reached.");
    this.status = status;
  }
}

async function request(method, path, body) {
  let response;
  try {
    response = await fetch(path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return response.status === 204 ? null : await response.json();
  } catch {
    throw new Failure(0);
  }
  throw new Failure(response.status);
}

export const getTask = (id) => request("GET", `/api/tasks/${id}`);

export const nextTask = () => request("POST", `/api/dm/actions?id=next_task&project=${project}`, {});

export function getProgress() {
  const midnight = new Date(new Date().setHours(0, 0, 0, 0));
  return request("GET", `/toxcurate/progress?since=${midnight.toISOString()}`);
}

/** Adds the annotation to the task, or puts it in the place of an `earlier` one. */
export const saveAnnotation = (task, annotation, earlier) =>
  earlier
    ? request("PATCH", `/api/annotations/${earlier.id}`, annotation)
    : request("POST", `/api/tasks/${task.id}/annotations`, annotation);

export const deleteSkip = (skip) => request("DELETE", `/api/annotations/${skip.id}`);
