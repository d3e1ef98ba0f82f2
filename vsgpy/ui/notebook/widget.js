// The browser's end of the notebook widget. remote.py describes the messages.

const MOST_UNANSWERED = 3; // batches. Input is merged until there is room for another
const PATIENCE = 5000; // in ms: a batch may have been lost with its connection
const BUTTONS = { left: 1, right: 2, middle: 4 };
const WHEEL_STEP = [100, 3, 1]; // in pixels, lines and pages
const EDITING_KEYS = ["a", "y", "z", "home", "end", "backspace", "delete", "arrowleft", "arrowright"];

/** One widget on one page, with all its views. */
class Page {
  id = Math.random().toString(36).slice(2);
  views = new Set();
  url = null;
  title = "";
  printout = [];
  #events = [];
  #serial = 0;
  #answered = 0;
  #sentAt = 0;
  #received = 0;
  #seen = 0;
  #helloIn = 0; // the serial of the last batch that asked for everything anew
  #hasNews = false;
  #timer = null;

  constructor(model) {
    this.model = model;
    model.on("msg:custom", (message, buffers) => this.#receive(message, buffers));
  }

  /** With no event, it only tells the kernel of this page's state. */
  tell(event) {
    const last = this.#events.at(-1);
    if (event && last?.[0] === event[0] && ["move", "size", "wheel", "hello"].includes(event[0])) {
      this.#events.pop();
      if (event[0] === "wheel") event[1] += last[1];
    }
    if (event) this.#events.push(event);
    this.#hasNews = true;
    this.#sendSoon();
  }

  get isBehind() {
    return this.#serial - this.#answered >= MOST_UNANSWERED;
  }

  #sendSoon() {
    clearTimeout(this.#timer);
    if (!this.#hasNews) return;
    const wait = this.#sentAt + (this.isBehind ? PATIENCE : 8) - performance.now();
    this.#timer = setTimeout(() => this.#send(), wait);
  }

  #send() {
    const views = [...this.views];
    const events = this.#events.splice(0);
    this.#hasNews = false;
    this.#sentAt = performance.now();
    this.#serial += 1;
    if (events.some(([kind]) => kind === "hello")) this.#helloIn = this.#serial;
    this.model.send({
      page: this.id,
      serial: this.#serial,
      seen: this.#seen,
      views: views.length,
      visible: !document.hidden && views.some((view) => view.wantsPictures),
      hides_still: views.every((view) => view.hidesStill),
      events,
    });
  }

  #receive(message, buffers) {
    if (message.kind === "update") {
      this.#update(message, buffers[0]);
    } else if (message.kind === "escape") {
      for (const view of this.views) view.giveKeysBack();
    } else if (message.page === this.id) {
      this.#answered = message.serial;
      if (message.serial === this.#helloIn) this.#received = Math.max(this.#received, message.sent);
      if (message.sent > this.#received && message.serial > this.#helloIn) this.tell(["hello"]); // one was lost
      this.#sendSoon();
    }
  }

  async #update({ number, type, title, printout }, picture) {
    const outdated = picture ? this.url : null;
    this.#received = number;
    this.title = title;
    this.printout = printout ?? this.printout;
    if (picture) this.url = URL.createObjectURL(new Blob([picture], { type }));
    await Promise.allSettled([...this.views].map((view) => view.refresh()));
    if (outdated) URL.revokeObjectURL(outdated);
    this.#seen = Math.max(this.#seen, number);
    this.tell();
  }

  close() {
    clearTimeout(this.#timer);
    this.tell = () => {};
    URL.revokeObjectURL(this.url);
  }
}

function element(parent, tag, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

class View {
  hidesStill = true;
  #isOnScreen = false;
  #buttons = 0;
  #place = ""; // of the pointer, as last told
  #printed = null;
  #abort = new AbortController();

  constructor(page, parent) {
    this.page = page;
    this.root = element(parent, "div", "vsgpy");
    this.frame = element(this.root, "div", "vsgpy-frame");
    this.image = Object.assign(element(this.frame, "img"), { draggable: false, alt: "A 3D view" });
    this.title = element(this.root, "div", "vsgpy-title");
    this.printout = element(this.root, "pre", "vsgpy-printout");
    // Notebooks keep their one-letter shortcuts from a text field, and only one gets composed characters.
    this.keys = Object.assign(element(this.root, "textarea"), { inputMode: "none", ariaLabel: "A 3D view" });
    this.keys.tabIndex = -1; // Tab is one of the viewer's keys, and would not lead out again
    const [width, height] = page.model.get("_size");
    Object.assign(this.frame.style, { width: `${width}px`, height: `${height}px` });
    this.#watchPlace();
    this.#watchPointer();
    this.#watchKeys();
    page.views.add(this);
    page.tell(["hello"]);
    this.refresh().catch(() => {}); // a newer picture took its place
  }

  /** Before its first it has no height, and its still may be on the screen though it is not. */
  get wantsPictures() {
    return this.#isOnScreen || !this.root.classList.contains("vsgpy-live");
  }

  /** Text from the kernel is only ever set as text. */
  async refresh() {
    const { url, title, printout } = this.page;
    this.title.textContent = title;
    if (printout !== this.#printed) {
      this.#printed = printout;
      this.printout.replaceChildren();
      for (const [isError, text] of printout) {
        element(this.printout, "span", isError ? "vsgpy-error" : "").textContent = text;
      }
      this.printout.scrollTop = this.printout.scrollHeight;
    }
    if (url && this.image.src !== url) {
      this.image.src = url;
      await this.image.decode();
      this.root.classList.add("vsgpy-live");
    }
  }

  giveKeysBack() {
    if (!this.keys.matches(":focus")) return;
    this.keys.blur();
    this.root.closest("[tabindex]")?.focus({ preventScroll: true });
  }

  close() {
    this.#abort.abort();
    this.#setButtons(0);
    this.page.tell(["blur"]);
    this.page.views.delete(this);
    for (const view of this.page.views) view.#claimSize();
  }

  #on(target, types, listener) {
    for (const type of types.split(" ")) {
      target.addEventListener(type, listener, { signal: this.#abort.signal, passive: false });
    }
  }

  /** Views share one picture, which suits the one that was last used. */
  #claimSize() {
    const { clientWidth, clientHeight } = this.frame;
    if (clientWidth && clientHeight) this.page.tell(["size", clientWidth, clientHeight, devicePixelRatio]);
  }

  #watchPlace() {
    const resizes = new ResizeObserver(() => this.#claimSize());
    const scrolls = new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1).isIntersecting;
      if (this.#isOnScreen) this.hidesStill = this.root.closest(".jp-OutputArea") !== null;
      this.page.tell();
    });
    resizes.observe(this.frame);
    scrolls.observe(this.root);
    this.#abort.signal.addEventListener("abort", () => [resizes, scrolls].forEach((each) => each.disconnect()));
    this.#on(window, "resize", () => this.#claimSize()); // zooming changes only the ratio of pixels
    this.#on(document, "visibilitychange", () => this.page.tell());
  }

  #watchPointer() {
    const { image, page } = this;
    const move = ({ clientX, clientY }) => {
      const { left, top, width, height } = image.getBoundingClientRect();
      const place = [(clientX - left) / width, (clientY - top) / height];
      if (width && height && `${place}` !== this.#place) page.tell(["move", ...place]);
      this.#place = `${place}`;
    };
    this.#on(image, "pointerenter", () => {
      this.#place = "";
      this.#claimSize();
    });
    this.#on(image, "pointerleave", () => page.tell(["leave"]));
    this.#on(image, "lostpointercapture", () => this.#setButtons(0));
    this.#on(image, "pointerdown pointermove pointerup", (event) => {
      if (!event.isPrimary) return;
      if (event.type === "pointerdown") {
        image.setPointerCapture(event.pointerId);
        this.keys.focus({ preventScroll: true });
      }
      move(event);
      // A second button comes as a move, and a drag that began elsewhere is not this view's.
      if (event.type === "pointerdown" || this.#buttons) this.#setButtons(event.buttons, event.shiftKey);
    });
    this.#on(image, "mousedown contextmenu auxclick dblclick wheel", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
    this.#on(image, "wheel", (event) => {
      move(event);
      page.tell(["wheel", -event.deltaY / WHEEL_STEP[event.deltaMode]]);
    });
  }

  #setButtons(buttons, shift = false) {
    for (const [name, bit] of Object.entries(BUTTONS)) {
      if (buttons & bit & ~this.#buttons) this.page.tell(["press", name, shift]);
      if (~buttons & bit & this.#buttons) this.page.tell(["release", name]);
    }
    this.#buttons = buttons;
  }

  #watchKeys() {
    const { keys, page } = this;
    this.#on(keys, "keydown", (event) => {
      const { key, code, shiftKey, repeat } = event;
      const control = (event.ctrlKey || event.metaKey) && !event.altKey;
      const isHosts = /^F\d/.test(key) || (key === "Enter" && shiftKey) || event.altKey;
      if (isHosts || event.isComposing || (control && !EDITING_KEYS.includes(key.toLowerCase()))) return;
      event.stopPropagation();
      if (control || (key.length > 1 && !["Dead", "Process"].includes(key))) event.preventDefault();
      if (repeat && page.isBehind) event.preventDefault();
      else page.tell(["keydown", key, code, shiftKey, control, repeat]);
    });
    this.#on(keys, "keyup", (event) => page.tell(["keyup", event.code]));
    this.#on(keys, "blur", () => page.tell(["blur"]));
    this.#on(keys, "input compositionend", (event) => {
      if (event.isComposing) return;
      const text = keys.value.replace(/[\r\n]/g, "");
      keys.value = "";
      if (text) page.tell(["text", text]);
    });
  }
}

export default () => {
  let page;
  return {
    initialize({ model }) {
      page = new Page(model);
      return () => page.close();
    },
    render({ el }) {
      const view = new View(page, el);
      return () => view.close();
    },
  };
};
