// The server draws every page whole, and each form works as a plain one. This mostly spares the reloads:
// it fetches the page again, and swaps in the parts marked `data-part` that have changed.

const POLL_MS = 2000;
const TYPING_MS = 250;
const drawn = new Map(); // Each part's markup as the server last sent it.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
let typing;
let latest = 0; // An answer that a later request has overtaken is dropped.

function swap(page, { unasked }) {
  for (const fresh of all("[data-part]", page)) {
    const old = document.getElementById(fresh.id);
    const isSpared = () => fresh.dataset.part === "on-submit" || drawn.get(fresh.id) === fresh.outerHTML || isInUse(old);
    if (!old || old === fresh || (unasked && isSpared())) continue; // A part may have come in with the one around it.
    drawn.set(fresh.id, fresh.outerHTML);
    const focused = old.contains(document.activeElement) && document.activeElement.id;
    const scrolled = all("[data-tail]", old).find((box) => box.scrollHeight - box.scrollTop - box.clientHeight > 8)?.scrollTop;
    old.replaceWith(fresh);
    for (const box of all("[data-tail]", fresh)) box.scrollTop = scrolled ?? box.scrollHeight;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

function isInUse(part) {
  const selection = getSelection();
  return (
    part.querySelector("input:focus, textarea:focus, :popover-open") ||
    (!selection.isCollapsed && selection.containsNode(part, true))
  );
}

async function load(url, options) {
  const response = await fetch(url, options);
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

function post(form, action) {
  const body = new URLSearchParams(new FormData(form));
  if (action) body.set("do", action);
  return load(form.action, { method: "POST", body });
}

function complain(text) {
  const notice = document.getElementById("trouble");
  notice.textContent = text;
  notice.hidden = !text;
}

async function poll() {
  const wanted = () => document.querySelector("[data-poll]");
  if (wanted() && !document.hidden) {
    try {
      const { response, page } = await load(wanted().dataset.poll);
      const isOurs = response.ok && page.querySelector("[data-part]");
      if (isOurs) swap(page, { unasked: true });
      complain(isOurs ? "" : "This page has stopped updating. Reload it; you may have to sign in again.");
    } catch {
      complain("Paddock does not answer. Trying again…");
    }
  }
  if (wanted()) setTimeout(poll, POLL_MS * ("idle" in wanted().dataset ? 5 : 1));
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-swap]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  clearTimeout(typing);
  latest += 1;
  form.ariaBusy = "true";
  const status = form.querySelector("[data-status]");
  const fields = all("input, textarea", form); // What was typed meanwhile would be lost in the swap.
  for (const field of fields) field.readOnly = true;
  status.textContent = submitter?.dataset.busy ?? "";
  try {
    const { response, page } = await post(form, submitter?.value);
    if (response.redirected) return location.assign(response.url);
    if (!page.querySelector("[data-part]")) throw new Error(page.querySelector("[role=alert]")?.textContent ?? response.statusText);
    swap(page, { unasked: false });
    complain("");
    remember();
    document.querySelector("[aria-invalid], [autofocus]")?.focus();
  } catch (error) {
    complain(`That did not go through, and what you typed is still here. ${error.message}`);
  } finally {
    form.ariaBusy = null;
    for (const field of fields) field.readOnly = false;
    status.textContent = "";
  }
});

// The frame may not navigate the page around it, and Airflow should not open inside itself. So its own router is told.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-airflow]");
  if (!link || !window.frameElement || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  parent.history.pushState(null, "", link.href);
  parent.dispatchEvent(new parent.PopStateEvent("popstate"));
});

document.addEventListener("input", ({ target }) => {
  const { form } = target;
  if (!form?.matches("[data-preview]") || target.name === "pasted") return;
  const choice = target.closest("[data-templates-of]")?.dataset.templatesOf;
  if (choice) form.elements[choice].value = "custom";
  target.ariaInvalid = null;
  drawn.delete(target.closest("[data-part]")?.id);
  clearTimeout(typing);
  const turn = (latest += 1);
  typing = setTimeout(async () => {
    if (form.ariaBusy) return;
    const { page } = await post(form, "preview");
    if (turn === latest) swap(page, { unasked: true });
  }, TYPING_MS);
});

// A chat is kept for the tab, by user and address. A history entry would not do: Airflow replaces its frame's.
const chatForm = document.querySelector("[data-remember]");
const chatKey = `paddock chat ${chatForm?.dataset.remember} ${location.pathname}${location.search}`;

function remember() {
  if (!chatForm) return;
  const parts = all("[data-part]", chatForm).map((part) => part.outerHTML);
  const typed = all("input[id], select[id], textarea[id]", chatForm).map(({ id, value }) => [id, value]);
  try {
    sessionStorage[chatKey] = JSON.stringify({ parts, typed });
  } catch {
    complain("The browser has no room to keep this chat, so leaving the page will lose its latest turns.");
  }
}

function recall() {
  if (!chatForm || !sessionStorage[chatKey]) return;
  const { parts, typed } = JSON.parse(sessionStorage[chatKey]);
  swap(new DOMParser().parseFromString(parts.join(""), "text/html"), { unasked: false });
  const isByLink = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  for (const [id, value] of typed) {
    if (isByLink && new URLSearchParams(location.search).has(id)) continue; // The model or group that the link names.
    const field = document.getElementById(id);
    if (field && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
  }
}

// The two models that were ticked last are kept for the tab, whatever page or filter is shown.
function keepTicks(form) {
  const boxes = all("[type=checkbox]", form);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  let ticks = JSON.parse(sessionStorage.paddockTicks ?? "[]");
  const without = (id) => ticks.filter((tick) => tick.id !== id);
  const show = (chosen) => {
    sessionStorage.paddockTicks = JSON.stringify((ticks = chosen.slice(-2)));
    for (const box of boxes) box.checked = ticks.some(({ id }) => id === box.value);
    form.querySelector("button").disabled = ticks.length < 2;
    const marks = ticks.flatMap(({ id, name }) => [
      make("input", { type: "hidden", name: "id", value: id }),
      make("button", {
        type: "button",
        className: "chip",
        textContent: `${name} ✕`,
        ariaLabel: `Untick ${id}`,
        onclick: () => show(without(id)),
      }),
    ]);
    document.getElementById("ticked").replaceChildren(...marks);
  };
  for (const box of boxes) {
    box.removeAttribute("name"); // The hidden fields are sent in its place.
    box.onchange = () => show(box.checked ? [...ticks, { id: box.value, name: box.dataset.name }] : without(box.value));
  }
  show(ticks);
}

document.addEventListener("keydown", (event) => {
  if (event.target.id !== "message" || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (event.target.value.trim()) document.getElementById("send").click();
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-filter]") && target.matches("select, [type=checkbox]")) target.form.requestSubmit();
  remember();
});

recall();
all("[data-ticks]").forEach(keepTicks);
for (const part of all("[data-part]")) drawn.set(part.id, part.outerHTML);
for (const box of all("[data-tail]")) box.scrollTop = box.scrollHeight;
setTimeout(poll, POLL_MS);
document.querySelector("[autofocus]")?.focus(); // A browser does not, in a frame.
