// @ts-check
// Keeps a live page up to date without reloading it. The server draws the page again, and only what
// differs is changed, so that focus, open details, typed text and the reader's place all stay.

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const pause = document.getElementById("pause");
let isPaused = false;

/** Attributes that the reader or this script sets, which the server knows nothing of. */
const OURS = ["open", "hidden"];

/**
 * @param {Node} old
 * @param {Node} fresh
 * @returns {boolean} Whether the two nodes stand for the same thing.
 */
function isSame(old, fresh) {
	/** @param {Node} node */
	const id = (node) => (node instanceof Element ? node.id : "");
	return old.nodeName === fresh.nodeName && id(old) === id(fresh);
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
	if (old === pause || old.isEqualNode(fresh)) return;
	if (!(old instanceof Element && fresh instanceof Element)) {
		old.nodeValue = fresh.nodeValue;
		return;
	}
	const names = [...old.getAttributeNames(), ...fresh.getAttributeNames()];
	for (const name of names.filter((name) => !OURS.includes(name))) {
		const value = fresh.getAttribute(name);
		if (value === null) old.removeAttribute(name);
		else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
	}
	updateChildren(old, fresh);
}

/**
 * No node is ever moved, since that would take its focus away.
 * @param {Element} old
 * @param {Element} fresh
 */
function updateChildren(old, fresh) {
	const ids = new Set([...fresh.children].map((child) => child.id));
	for (const child of [...old.children]) {
		if (child.id && !ids.has(child.id)) child.remove();
	}
	const unmatched = [...old.childNodes];
	for (const child of [...fresh.childNodes]) {
		// Only an id is reason enough to pass over an element.
		const isKeyed = child instanceof Element && child.id !== "";
		const reach = isKeyed ? unmatched : unmatched.slice(0, 1);
		const index = reach.findIndex((node) => isSame(node, child));
		if (index < 0) {
			old.insertBefore(child, unmatched[0] ?? null);
			continue;
		}
		for (const gone of unmatched.splice(0, index)) gone.remove();
		update(/** @type {Node} */ (unmatched.shift()), child);
	}
	for (const gone of unmatched) gone.remove();
}

/** @returns {Element | undefined} What the reader is looking at. */
function anchor() {
	const candidates = [
		...main.querySelectorAll(":focus"),
		...main.querySelectorAll("h1, h2, li, pre"),
	];
	return candidates.find((element) => {
		const { top, bottom } = element.getBoundingClientRect();
		return bottom > 0 && top < innerHeight;
	});
}

async function refresh() {
	const response = await fetch(location.href);
	if (response.redirected || response.status === 401) {
		location.assign(response.url);
		return;
	}
	const html = await response.text();
	const page = new DOMParser().parseFromString(html, "text/html");
	const fresh = page.querySelector("main");
	if (!response.ok || !fresh || isPaused) return;
	const held = anchor();
	const top = held?.getBoundingClientRect().top ?? 0;
	update(main, fresh);
	if (held?.isConnected) scrollBy(0, held.getBoundingClientRect().top - top);
}

/** The server leaves the interval out once nothing more will change. */
async function follow() {
	while (main.dataset.followSeconds) {
		const wait = Number(main.dataset.followSeconds) * 1000;
		await new Promise((resume) => setTimeout(resume, wait));
		// A server that is down may be back by the next round.
		if (!isPaused && !document.hidden) await refresh().catch(console.warn);
	}
}

if (pause) {
	pause.hidden = false;
	pause.addEventListener("click", () => {
		isPaused = !isPaused;
		pause.textContent = isPaused ? "Resume updates" : "Pause updates";
	});
}
follow();
