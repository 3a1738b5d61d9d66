// Templater's commands, with tp.date, tp.file and tp.frontmatter.

const COMMAND = /<%([-_]?)([*+]?)([^]*?)([-_]?)%>/g;
const STRING_OR_ASYNC =
  /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`|(?<![.\w$])(await|async)\b/g;
const MAX_INCLUDE_DEPTH = 10;
const DAY_FORMAT = "YYYY-MM-DD";

/** Why the last call could not be made. It is kept here, since a script may catch the error. */
let refusal = null;

/** Nothing here waits, so the code is run as if it were not asynchronous. */
function withoutAsync(code) {
  return code.replace(STRING_OR_ASYNC, (text, word) => {
    if (word) return "";
    return text[0] === "`" ? text.replace(/\$\{[^}]*/g, withoutAsync) : text;
  });
}

function refuse(why) {
  refusal = why;
  throw new Failure(why);
}

/** An object whose other members need Obsidian or a person. */
function only(name, members = {}) {
  const get = (target, key) => {
    if (key in target || typeof key === "symbol") return target[key];
    return refuse(`${name}.${key} needs Obsidian or a person`);
  };
  return new Proxy(members, { get });
}

function dateFrom(reference, format) {
  const date = reference ? moment(reference, format) : moment();
  if (!date.isValid()) throw new Failure(`"${reference}" is not a date`);
  return date;
}

const dateModule = {
  now(format = DAY_FORMAT, offset = 0, reference, referenceFormat) {
    const shift = typeof offset === "string" ? [moment.duration(offset)] : [offset ?? 0, "days"];
    return dateFrom(reference, referenceFormat).add(...shift).format(format);
  },
  tomorrow: (format) => dateModule.now(format, 1),
  yesterday: (format) => dateModule.now(format, -1),
  weekday(format = DAY_FORMAT, weekday = 0, reference, referenceFormat) {
    return dateFrom(reference, referenceFormat).weekday(weekday).format(format);
  },
};

function fileModule(file, include) {
  const present = (format = "YYYY-MM-DD HH:mm") => moment().format(format);
  return {
    title: file.title,
    tags: file.tags,
    content: "",
    creation_date: present,
    last_modified_date: present,
    cursor: () => "",
    exists: (path) => ask("exists", String(path)),
    folder: (isWhole) => (isWhole ? file.folder || "/" : file.folder.split("/").at(-1)),
    include,
    path: (isRelative) => (isRelative ? file.path : `${file.root}/${file.path}`),
  };
}

/** Texts and commands by turns, with a text at each end. */
function splitAtCommands(template) {
  const pieces = [];
  let copied = 0;
  for (const found of template.matchAll(COMMAND)) {
    const [written, trimsBefore, kind, source, trimsAfter] = found;
    const code = withoutAsync(source);
    pieces.push(template.slice(copied, found.index));
    pieces.push({ written, trimsBefore, kind, code, trimsAfter });
    copied = found.index + written.length;
  }
  return [...pieces, template.slice(copied)];
}

/** `-` takes one line end from beside a command, and `_` all white space. */
function trimmed(text, commandBefore, commandAfter) {
  if (commandBefore?.trimsAfter === "_") text = text.trimStart();
  if (commandBefore?.trimsAfter === "-") text = text.replace(/^\r?\n/, "");
  if (commandAfter?.trimsBefore === "_") text = text.trimEnd();
  if (commandAfter?.trimsBefore === "-") text = text.replace(/\r?\n$/, "");
  return text;
}

/** The expression as a function that is compiled in the scope where it stands. */
function deferred(command) {
  return `() => eval(${stringify(`(${command.code.trim().replace(/;+$/, "")}\n)`)})`;
}

class Filling {
  constructor(file) {
    /** Each command that stays, with the reason. */
    this.left = new Map();
    this.depth = 0;
    this.tp = only("tp", {
      date: only("tp.date", dateModule),
      file: only("tp.file", fileModule(file, (link) => this.include(link))),
      frontmatter: file.properties,
      obsidian: only("tp.obsidian", { moment }),
      variables: {},
    });
  }

  include(link) {
    if (this.depth >= MAX_INCLUDE_DEPTH) refuse(`includes pass the limit of ${MAX_INCLUDE_DEPTH}`);
    const text = ask("include", String(link)) ?? refuse(`there is no note ${link}`);
    this.depth++;
    try {
      return this.fill(text);
    } finally {
      this.depth--;
    }
  }

  /** Scripts depend on each other, so either all of them run or all stay. */
  fill(template) {
    const pieces = splitAtCommands(template);
    const scripts = pieces.filter((piece) => piece.kind === "*");
    const leftBefore = new Map(this.left);
    const [text, why] = attempt(() => this.run(pieces, true));
    if (why === null) return text;
    this.left = leftBefore;
    for (const script of scripts) this.left.set(script.written, why);
    return this.run(pieces, false);
  }

  run(pieces, runsScripts) {
    const stays = (piece) => piece?.kind === "+" || (piece?.kind === "*" && !runsScripts);
    const runs = (piece) => (stays(piece) ? null : piece);
    const statements = pieces.map((piece, index) => {
      if (typeof piece === "string") {
        const text = trimmed(piece, runs(pieces[index - 1]), runs(pieces[index + 1]));
        return text ? `tR += ${stringify(text)};` : "";
      }
      if (piece.kind === "+") this.left.set(piece.written, "Obsidian runs it when it shows the note");
      if (stays(piece)) return `tR += ${stringify(piece.written)};`;
      if (piece.kind === "*") return `${piece.code}\n;`;
      return `tR += __value(${index}, ${deferred(piece)});`;
    });
    const body = `let tR = "";\n${statements.join("\n")}\nreturn tR;`;
    const value = (index, evaluate) => this.value(pieces[index], evaluate);
    const text = new Function("tp", "app", "__value", body)(this.tp, only("app"), value);
    if (typeof text !== "string") throw new Failure("it ends the template early");
    return text;
  }

  value(command, evaluate) {
    const [text, why] = attempt(() => {
      const value = evaluate();
      if (value === undefined) throw new Failure("it has no value");
      return String(value ?? "");
    });
    if (why === null) return text;
    this.left.set(command.written, why);
    return command.written;
  }
}

/** The result and null, or else null and why it failed. */
function attempt(action) {
  const outerRefusal = refusal;
  refusal = null;
  try {
    const result = action();
    return [result, refusal];
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    const why = error instanceof Failure ? error.message : describeError(error);
    return [null, oneLine(refusal ?? why).slice(0, 200)];
  } finally {
    refusal = outerRefusal;
  }
}

entries.fillTemplate = (template, file, weeks) => {
  Object.assign(LOCAL_WEEKS, weeks); // As the Calendar plugin changes Moment's week for every plugin.
  const filling = new Filling(file);
  const text = wellFormed(filling.fill(template));
  return [text, [...filling.left]];
};
