// The objects that the Tasks plugin gives to scripts. A field is fetched from the index on its
// first use, for a whole batch of tasks or files at once: see data.py.

const PRIORITY_NAMES = ["Highest", "High", "Medium", "Normal", "Low", "Lowest"];
const STATUS_TYPES = ["IN_PROGRESS", "TODO", "ON_HOLD", "DONE", "CANCELLED", "NON_TASK"];
const DATE_FIELDS = ["created", "start", "scheduled", "due", "cancelled", "done"];

/** Keeps each result, so that one key always gives the same object. */
function remembered(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

class Batch {
  constructor(question, ids) {
    this.question = question;
    this.ids = ids;
    this.fields = {};
  }

  field(name) {
    return (this.fields[name] ??= ask(this.question, name, this.ids));
  }
}

/** The tasks and files in use, by their ids in the index. */
const knownTasks = new Map();
const knownFiles = new Map();

function objectsFor(ids, known, question, Class) {
  const batch = new Batch(question, []);
  return ids.map((id) => {
    let object = known.get(id);
    if (object === undefined) known.set(id, (object = new Class(batch, batch.ids.push(id) - 1)));
    return object;
  });
}

const tasksFor = (ids) => objectsFor(ids, knownTasks, "taskField", Task);
const filesFor = (ids) => objectsFor(ids, knownFiles, "fileField", TasksFile);

class PropertyCategory {
  constructor(name, sortOrder) {
    this.name = name;
    this.sortOrder = sortOrder;
  }

  get groupText() { return this.name === "" ? "" : `%%${this.sortOrder}%% ${this.name}`; }
}

/** Tasks share one for each day, so it keeps what it has worked out. */
class TasksDate {
  #formatted = remembered((pattern) => this._date.format(pattern));
  #category;
  #fromNow;

  constructor(date) { this._date = date; }

  get moment() { return this._date?.clone() ?? null; }
  get category() { return (this.#category ??= categoryOf(this._date)); }
  get fromNow() { return (this.#fromNow ??= distanceOf(this._date)); }
  format(pattern, otherwise = "") { return this._date ? this.#formatted(pattern) : otherwise; }
  formatAsDate(otherwise) { return this.format("YYYY-MM-DD", otherwise); }
  formatAsDateAndTime(otherwise) { return this.format("YYYY-MM-DD HH:mm", otherwise); }
  toISOString(keepOffset) { return this._date ? this._date.toISOString(keepOffset) : ""; }
}

const dateWritten = remembered((text) => new TasksDate(text === null ? null : moment(text)));

function categoryOf(date) {
  if (date === null) return new PropertyCategory("Undated", 4);
  if (!date.isValid()) return new PropertyCategory("Invalid date", 0);
  const order = date._compare(now, "day") + 2;
  return new PropertyCategory(["Overdue", "Today", "Future"][order - 1], order);
}

/** Dates with the same wording sort together, by the time that the wording names. */
function distanceOf(date) {
  if (date === null) return new PropertyCategory("", 0);
  if (!date.isValid()) return new PropertyCategory(date.fromNow(), 0);
  const isPast = date.isSameOrBefore(now, "second");
  const [count, unit] = date.fromNow(true).split(" ");
  const named = moment().add((isPast ? -1 : 1) * (Number(count) || 1), unit);
  return new PropertyCategory(date.fromNow(), Number(named.format(`${isPast ? 1 : 3}YYYYMMDDHHmm`)));
}

class Status {
  constructor([symbol, name, type, nextSymbol]) {
    Object.assign(this, { symbol, name, type, nextSymbol, nextStatusSymbol: nextSymbol });
  }

  get typeGroupText() { return `%%${STATUS_TYPES.indexOf(this.type) + 1}%%${this.type}`; }
  isCompleted() { return this.type === "DONE"; }
  isCancelled() { return this.type === "CANCELLED"; }
}

const statusOf = remembered((symbol) => new Status(ask("status", symbol)));
const idsThatAre = remembered((role) => new Set(ask("inDependency", role)));
const withoutExtension = (path) => path.replace(/\.md$/, "");

class Link {
  #source;

  constructor({ destination, destinationPath, displayText, originalMarkdown }, source) {
    Object.assign(this, { destination, destinationPath, displayText, originalMarkdown });
    this.#source = source;
  }

  /** A link within a note gets the note's path, so that it works from anywhere. */
  get markdown() {
    if (!this.destination.startsWith("#")) return this.originalMarkdown;
    return `[[${this.#source.path}${this.destination}|${this.displayText}]]`;
  }

  linksTo(target) {
    if (typeof target !== "string") return this.destinationPath === target.path;
    return `/${withoutExtension(this.destination)}`.endsWith(`/${withoutExtension(target)}`);
  }
}

class TasksFile {
  #batch;
  #index;
  #items;

  constructor(batch, index) {
    this.#batch = batch;
    this.#index = index;
  }

  #field(name) { return this.#batch.field(name)[this.#index]; }

  _links(isWanted) { return this.#field("links").filter(isWanted).map((link) => new Link(link, this)); }

  /** Its list items and tasks by line, each as `{item, parent, children}`. */
  _outline() {
    if (this.#items) return this.#items;
    const rows = this.#field("items");
    const tasks = tasksFor(rows.map((row) => row.task).filter((id) => id !== null)).values();
    this.#items = new Map();
    for (const row of rows) {
      const item = row.task === null ? new ListItem(row, this) : tasks.next().value;
      const parent = this.#items.get(row.parent);
      parent?.children.push(item);
      this.#items.set(row.line, { item, parent: parent?.item ?? null, children: [] });
    }
    return this.#items;
  }

  get path() { return this.#field("path"); }
  get pathWithoutExtension() { return withoutExtension(this.path); }
  get root() { return this.path.slice(0, this.path.indexOf("/") + 1) || "/"; }
  get folder() { return this.path.slice(0, this.path.lastIndexOf("/") + 1) || "/"; }
  get filename() { return this.path.slice(this.path.lastIndexOf("/") + 1); }
  get filenameWithoutExtension() { return withoutExtension(this.filename); }
  get frontmatter() { return this.#field("properties"); }
  get tags() { return this.#field("tags"); }
  get outlinks() { return [...this.outlinksInProperties, ...this.outlinksInBody]; }
  get outlinksInProperties() { return this._links((link) => link.inProperties); }
  get outlinksInBody() { return this._links((link) => !link.inProperties); }

  get cachedMetadata() {
    throw new TypeError("Obsidian's cachedMetadata is not available; use frontmatter, tags or outlinks");
  }

  hasProperty(name) { return this.property(name) !== null; }

  property(name) {
    const { frontmatter } = this;
    const wanted = name.toLowerCase();
    const key = Object.keys(frontmatter).find((each) => each.toLowerCase() === wanted);
    const value = key === undefined ? null : frontmatter[key];
    return Array.isArray(value) ? value.filter((item) => item !== null) : value;
  }

  toJSON() { return { path: this.path, frontmatter: this.frontmatter, tags: this.tags }; }
}

/** What tasks share with plain list items. Each kind has `file`, `lineNumber` and its markdown. */
class Item {
  get path() { return this.file.path; }
  get filename() { return this.file.filenameWithoutExtension; }
  get indentation() { return /^[\s>]*/.exec(this.originalMarkdown)[0]; }
  get listMarker() { return /[-*+]|\d+[.)]/.exec(this.originalMarkdown)[0]; }
  get parent() { return this.file._outline().get(this.lineNumber + 1)?.parent ?? null; }
  get children() { return this.file._outline().get(this.lineNumber + 1)?.children ?? []; }
  get isRoot() { return this.parent === null; }
  get root() { return this.parent?.root ?? this; }

  findClosestParentTask() {
    const { parent } = this;
    return parent === null || parent.isTask ? parent : parent.findClosestParentTask();
  }
}

class ListItem extends Item {
  constructor({ line, markdown, symbol, text }, file) {
    super();
    Object.assign(this, { file, isTask: false, lineNumber: line - 1, originalMarkdown: markdown });
    Object.assign(this, { statusCharacter: symbol, description: text });
  }

  get outlinks() {
    return this.file._links((link) => !link.inProperties && link.line === this.lineNumber + 1);
  }
}

class Task extends Item {
  #batch;
  #index;

  constructor(batch, index) {
    super();
    this.#batch = batch;
    this.#index = index;
  }

  _field(name) { return this.#batch.field(name)[this.#index]; }

  get file() { return (this.#batch.files ??= filesFor(this.#batch.field("file")))[this.#index]; }
  get isTask() { return true; }
  get description() { return this._field("description"); }
  get originalMarkdown() { return this._field("markdown"); }
  get lineNumber() { return this._field("line") - 1; }
  get tags() { return this._field("tags"); }
  get heading() { return this._field("heading"); }
  get precedingHeader() { return this.heading; }
  get hasHeading() { return this.heading !== null; }
  get status() { return statusOf(this.statusCharacter); }
  get statusCharacter() { return this._field("symbol"); }
  get isDone() { return this._field("status") >= STATUS_TYPES.indexOf("DONE"); }
  get priority() { return String(this.priorityNumber); }
  get priorityNumber() { return this._field("priority"); }
  get priorityName() { return PRIORITY_NAMES[this.priorityNumber]; }
  get priorityNameGroupText() { return `%%${this.priority}%%${this.priorityName} priority`; }
  get urgency() { return this._field("urgency"); }
  get happens() { return dateWritten(this._field("happens")); }
  get happensDates() { return [this.startDate, this.scheduledDate, this.dueDate]; }
  get scheduledDateIsInferred() { return this.scheduledDate !== null && !this._field("writtenScheduled"); }
  get recurrenceRule() { return this._field("recurrence"); }
  get isRecurring() { return this.recurrenceRule !== ""; }
  get recurrence() { return this.isRecurring ? { toText: () => this.recurrenceRule } : null; }
  get onCompletion() { return this._field("onCompletion"); }
  get id() { return this._field("id"); }
  get dependsOn() { return this._field("dependsOn"); }
  get outlinks() { return this._field("links").map((link) => new Link(link, this)); }
  get blockLink() { return this._field("blockLink"); }

  get descriptionWithoutTags() {
    return this.description.replace(/(?:^|\s)#[^ !@#$%^&*(),.?":{}|<>]+/g, "").trim();
  }

  get taskLocation() {
    const { path, lineNumber, precedingHeader, file } = this;
    return { path, lineNumber, precedingHeader, tasksFile: file };
  }

  isBlocked(tasks) {
    if (isEveryTask(tasks)) return idsThatAre("blocked").has(this.#batch.ids[this.#index]);
    const isAwaited = (id) => tasks.some((other) => other.id === id && !other.isDone);
    return !this.isDone && this.dependsOn.some(isAwaited);
  }

  isBlocking(tasks) {
    if (isEveryTask(tasks)) return idsThatAre("blocking").has(this.#batch.ids[this.#index]);
    const isWaiting = (other) => !other.isDone && other.dependsOn.includes(this.id);
    return !this.isDone && this.id !== "" && tasks.some(isWaiting);
  }

  toString() { return this._field("text"); }
  toFileLineString() { return `${this.indentation}${this.listMarker} [${this.statusCharacter}] ${this}`; }
  toJSON() { return { description: this.description, originalMarkdown: this.originalMarkdown, ...this.taskLocation }; }
}

for (const name of DATE_FIELDS) {
  Object.defineProperty(Task.prototype, name, { get() { return dateWritten(this._field(name)); } });
  Object.defineProperty(Task.prototype, `${name}Date`, { get() { return this[name].moment; } });
}

let everyTask;
const loadEveryTask = () => (everyTask ??= tasksFor(ask("allTasks")));
const isEveryTask = (tasks) => tasks === unloadedTasks || (everyTask && tasks === everyTask);

/** Stands for all tasks until one is looked at, so that `isBlocked(query.allTasks)` loads none. */
const unloadedTasks = new Proxy([], {
  get(_, name) {
    const value = loadEveryTask()[name];
    return typeof value === "function" && name !== "constructor" ? value.bind(everyTask) : value;
  },
  has: (_, name) => name in loadEveryTask(),
  ownKeys: () => Reflect.ownKeys(loadEveryTask()),
  getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(loadEveryTask(), name),
});
