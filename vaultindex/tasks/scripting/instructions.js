// `filter`, `sort` and `group by function`, and placeholders: see scripts.py.

let queryFile;
const query = {
  get file() { return (queryFile ??= new TasksFile(new Batch("queryFileField", [0]), 0)); },
  get allTasks() { return everyTask ?? unloadedTasks; },
  searchCache: {},
};
const scripts = new Map();

function filterResult({ evaluate }, task) {
  const result = evaluate(task, query);
  if (typeof result === "boolean") return result;
  throw new Failure(`a filter must give true or false, and this gave "${String(result).slice(0, 100)}".`);
}

/** A kind of value, and a text or number that orders it among its kind. */
function sortKey({ evaluate }, task) {
  const value = evaluate(task, query);
  if (value === null) return ["null", null];
  if (typeof value === "string") return ["text", wellFormed(value)];
  if (typeof value === "boolean") return ["boolean", value ? 0 : 1];
  if (value instanceof TasksDate) return ["TasksDate", dateOrder(value._date)];
  if (value instanceof Moment) return ["Moment", dateOrder(value)];
  if (value === undefined || Array.isArray(value) || Number.isNaN(Number(value))) {
    throw new Failure(`${Array.isArray(value) ? "a list" : String(value)} is not a valid sort key.`);
  }
  return [typeof value === "number" ? "number" : value.constructor.name, finite(Number(value))];
}

/** JSON has no infinities. */
const finite = (number) => Math.min(Math.max(number, -Number.MAX_VALUE), Number.MAX_VALUE);

/** Impossible dates come first, and missing ones last. */
function dateOrder(date) {
  if (date === null) return Number.MAX_VALUE;
  return date.isValid() ? date.valueOf() : -Number.MAX_VALUE;
}

const errorName = (action, code, error) =>
  `Error: Failed ${action} expression "${code}".\nThe error message was:\n    "${describeError(error)}"`;

/** As in the plugin, a failure becomes the name of a group. */
function groupNames(script, task) {
  const failed = (name, problem) => {
    script.problem ??= oneLine(problem);
    return [wellFormed(name)];
  };
  let value;
  try {
    value = script.evaluate(task, query);
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    const action = error === script.syntaxError ? "parsing" : "calculating";
    return failed(errorName(action, script.code, error), describeError(error));
  }
  if (value === null) return [""];
  if (typeof value === "number" && !Number.isInteger(value)) return [value.toFixed(5)];
  try {
    const names = (Array.isArray(value) ? value : [value]).map((each) => wellFormed(each.toString()));
    return names.length ? names : [""];
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    const message = describeError(error).replace(/^\w+: /, "");
    const name = `Error: Failed calculating expression "${script.code}". The error message was: ${message}`;
    return failed(name, "it gave undefined, or a list with null in it");
  }
}

entries.compile = (number, role, code) => {
  const group = (script, task) => stringify(groupNames(script, task));
  const script = { code, result: { filter: filterResult, sort: sortKey, group }[role] };
  try {
    script.evaluate = userFunction(["task", "query"], code);
  } catch (error) {
    if (role !== "group") throw error;
    script.syntaxError = error;
    script.evaluate = () => { throw error; };
  }
  scripts.set(number, script);
};

entries.run = (number, ids) => {
  if (everyTask === undefined) {
    knownTasks.clear();
    knownFiles.clear();
  }
  const script = scripts.get(number);
  const results = tasksFor(ids).map((task) => {
    try {
      return script.result(script, task);
    } catch (error) {
      if (isOutOfMemory(error)) throw error;
      const problem = error instanceof Failure ? error.message : `${describeError(error)}.`;
      throw new Failure(`for the task at ${task.path}:${task.lineNumber + 1}, ${problem}`);
    }
  });
  return { results, problem: script.problem ?? null };
};

entries.placeholder = (code) => {
  // The plugin fills placeholders in before it looks at any task.
  const early = { get file() { return query.file; }, allTasks: [], searchCache: {} };
  const value = userFunction(["query", "preset"], code)(early, ask("presets"));
  if (value === null) throw new Failure(`{{${code}}} gives null. Is a property missing?`);
  if (value === undefined) return null;
  return wellFormed(typeof value === "object" ? stringify(value) : String(value));
};
