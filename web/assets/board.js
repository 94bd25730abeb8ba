// Keeps a page up to date. The service says when; the page is then fetched again, and only what
// differs is changed, so that whatever the reader is in the middle of stays as it is.
// @ts-check

/** @typedef {"connecting" | "live" | "paused" | "disconnected" | "ended"} State */

/** @type {Record<State, [label: string, hint: string]>} */
const WORDS = {
  connecting: ["Connecting", "Pause updates"],
  live: ["Live", "Pause updates"],
  paused: ["Paused", "Resume updates"],
  disconnected: ["Disconnected", "Trying again. Press to pause"],
  ended: ["Logged out", "Log in again"],
};
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const PATIENCE_MS = 20_000;

/** The stream of events, and the button that shows its state. */
class Live {
  /** @type {EventSource | undefined} */
  #source;
  /** @type {number | undefined} */
  #retry;
  #retryMs = FIRST_RETRY_MS;
  #isPaused = sessionStorage.getItem("paused") !== null;
  #isFetching = false;
  #isBehind = false;
  #button;

  /** @param {HTMLElement} button */
  constructor(button) {
    this.#button = button;
    button.hidden = false;
    button.addEventListener("click", () => this.#toggle());
    document.addEventListener("visibilitychange", () => this.#connect());
    // An update between two clicks would make the second one a new form, and no repeat.
    document.addEventListener("submit", () => this.#close("connecting"));
    addEventListener("pageshow", (event) => event.persisted && this.#connect());
    this.#connect();
  }

  #toggle() {
    if (this.#button.dataset.state === "ended") return location.reload();
    this.#isPaused = !this.#isPaused;
    if (this.#isPaused) sessionStorage.setItem("paused", "");
    else sessionStorage.removeItem("paused");
    this.#connect();
  }

  /** Browsers allow a host few connections, so a hidden tab gives its own up. */
  #connect() {
    if (this.#isPaused || document.hidden) return this.#close("paused");
    this.#close("connecting");
    this.#open();
  }

  #open() {
    this.#source = new EventSource(this.#button.dataset.events ?? "");
    this.#source.addEventListener("refresh", () => this.#refresh());
    this.#source.addEventListener("end", () => this.#close("ended"));
    this.#source.addEventListener("error", () => this.#fail());
  }

  /** @param {State} state */
  #close(state) {
    this.#source?.close();
    this.#source = undefined;
    clearTimeout(this.#retry);
    this.#show(state);
  }

  /** A browser's own retries stop at the first refusal, and would bring all boards back at once. */
  #fail() {
    this.#close("disconnected");
    this.#retry = setTimeout(() => this.#reopen(), this.#retryMs * (0.5 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  /** A stream does not say why it was refused, so a plain request asks first. */
  async #reopen() {
    const retry = this.#retry;
    const reply = await request("HEAD").catch(() => undefined);
    if (retry !== this.#retry || this.#button.dataset.state !== "disconnected") return;
    if (!reply) this.#fail();
    else if (reply.redirected) this.#close("ended");
    else this.#open();
  }

  /** Fetches the page, once more if news arrives meanwhile, and never twice at a time. */
  async #refresh() {
    this.#isBehind = true;
    if (this.#isFetching) return;
    this.#isFetching = true;
    while (this.#isBehind && this.#source) {
      this.#isBehind = false;
      const page = await fetchPage().catch(() => undefined);
      if (!this.#source) break;
      if (page === "ended") this.#close("ended");
      else if (!page?.querySelector("main")) this.#fail();
      else {
        update(page);
        this.#retryMs = FIRST_RETRY_MS;
        this.#show("live");
      }
    }
    this.#isFetching = false;
  }

  /** @param {State} state */
  #show(state) {
    if (this.#button.dataset.state === state) return;
    this.#button.dataset.state = state;
    [this.#button.textContent, this.#button.title] = WORDS[state];
  }
}

/** @param {"GET" | "HEAD"} method */
function request(method) {
  return fetch(location.href, { method, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** @returns {Promise<Document | "ended">} */
async function fetchPage() {
  const reply = await request("GET");
  if (reply.redirected) return "ended";
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

/** @param {Document} page */
function update(page) {
  document.title = page.title;
  for (const part of ["main", "footer"]) {
    const [shown, fresh] = [document.querySelector(part), page.querySelector(part)];
    if (shown && fresh) morph(shown, fresh);
  }
}

/**
 * Makes a node that is shown look like a fresh one with the same key.
 * @param {Node} shown
 * @param {Node} fresh
 */
function morph(shown, fresh) {
  if (shown.isEqualNode(fresh) || isInUse(shown)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  const isTheReaders = (/** @type {string} */ name) => name === "open" && shown.matches("details");
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isTheReaders(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value && !isTheReaders(name)) shown.setAttribute(name, value);
  }
  morphChildren(shown, fresh);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const spare = Map.groupBy(shown.childNodes, key);
  const wanted = [...fresh.childNodes].map((child) => {
    const match = spare.get(key(child))?.shift();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();

  let next = shown.firstChild;
  for (const child of wanted) {
    if (child === next || (next && shouldStay(child, next))) next = child.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/**
 * A node that moves loses its focus, selection and scroll position. So it stays, and what is in
 * its way moves instead, if that is mere text or the reader is in it.
 * @param {Node} node
 * @param {Node} obstacle The first of its siblings that is not yet in its place.
 */
function shouldStay(node, obstacle) {
  if (node.parentNode !== obstacle.parentNode) return false;
  if (obstacle.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING) return false;
  if (obstacle instanceof Text && obstacle.nextElementSibling === node) return true;
  return node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);
}

/**
 * What makes two nodes the same thing. A row is what its first link leads to, so an open menu
 * stays with its job when the rows above it come and go.
 * @param {Node} node
 */
function key(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const link = node.matches("tr, li") ? node.querySelector("a")?.getAttribute("href") : undefined;
  const names = ["id", "data-key", "action", "name"].map((name) => node.getAttribute(name));
  const option = node.matches("option") ? (node.getAttribute("value") ?? node.textContent) : "";
  return [node.nodeName, link, option, ...names].join(" ");
}

/**
 * Whether a change would disturb the reader: in a field, a selection, or a log scrolled back.
 * @param {Node} node
 */
function isInUse(node) {
  if (node instanceof Element) {
    if (node === document.activeElement && node.matches("input, select, textarea")) return true;
    if (node.matches(".tail") && node.scrollTop < -1) return true;
  }
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return false;
  const around = selection.getRangeAt(0).commonAncestorContainer;
  return node === (around instanceof Element ? around : around.parentNode);
}

/**
 * Closes every menu but the one that this is in.
 * @param {EventTarget | null} target
 */
function closeMenus(target) {
  for (const menu of document.querySelectorAll(":is(.dropdown, .confirm)[open]")) {
    if (target instanceof Node && menu.contains(target)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary")?.focus();
    menu.removeAttribute("open");
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

const button = document.getElementById("live");
if (button) new Live(button);
