// Keeps a page fresh, and keeps a search going. Everything else works without this script.

import { mend } from "./mend.js";

const PAUSE = 2000;
/** A page that takes longer than this to come is no longer live. */
const SLOW = 3000;
const GIVE_UP = 20000;
/** A notice tells what was done, and soon stops being news. One of a failure stays. */
const NOTICE_LASTS = 10000;

const live = document.getElementById("live");
let isSearching = false;

/**
 * @param {string} address
 * @param {"whole" | "figures" | "list"} part
 */
async function load(address, part) {
  const response = await fetch(address, { headers: { "x-part": part }, signal: AbortSignal.timeout(GIVE_UP) });
  if (response.status === 401) location.reload();
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** @param {HTMLElement} region */
async function refresh(region) {
  if (!document.hidden) {
    const slow = setTimeout(report, SLOW, "stale", "Not updating");
    try {
      const page = await load(location.href, region.querySelector("[data-keep]") ? "figures" : "whole");
      const fresh = page.getElementById("live");
      if (!fresh) throw new Error("not a page of the console");
      mend(region, fresh);
      document.title = page.title;
      report(region.dataset.pulse, region.dataset.words);
      searchOn();
    } catch {
      report("stale", "Not updating");
    }
    clearTimeout(slow);
  }
  setTimeout(refresh, PAUSE, region);
}

/** Follows "Search on" until the page is full or all has been searched. After a failure, the next refresh resumes. */
async function searchOn() {
  if (isSearching) return;
  isSearching = true;
  try {
    for (let link = onwardLink(); link; link = onwardLink()) {
      const page = await load(link.href, "list");
      const [rows, onward] = [page.getElementById("found"), page.getElementById("onward")];
      if (!rows || !onward || !link.isConnected) return;
      document.getElementById("found")?.append(...rows.children);
      document.getElementById("onward")?.replaceWith(onward);
    }
  } catch {
    report("stale", "Not updating");
  } finally {
    isSearching = false;
  }
}

/** @returns {HTMLAnchorElement | null} */
function onwardLink() {
  return document.querySelector("a#search-on");
}

/**
 * @param {string | undefined} state
 * @param {string | undefined} words
 */
function report(state, words) {
  const pulse = document.getElementById("pulse");
  document.body.dataset.pulse = state;
  if (pulse && pulse.textContent !== words) pulse.textContent = words ?? "";
}

function forgetNotice() {
  const address = new URL(location.href);
  if (!address.searchParams.has("notice")) return;
  // A reload should not tell of the last action again.
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
  setTimeout(() => document.querySelector("#notice.good")?.remove(), NOTICE_LASTS);
}

/**
 * A tab takes what is typed in the search box with it, applied or not.
 * @param {Event} click
 */
function carryText({ target: tab }) {
  /** @type {HTMLInputElement | null} */
  const box = document.querySelector("#filter [name=text]");
  if (!box || !(tab instanceof HTMLAnchorElement) || !tab.matches(".tabs a")) return;
  const address = new URL(tab.href);
  address.searchParams.set("text", box.value);
  tab.href = address.href;
}

addEventListener("click", carryText);
// A page that Back has brought out of the browser's memory has old figures, or a question that was answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());
forgetNotice();
if (live) {
  document.addEventListener("visibilitychange", () => document.hidden && report("aged", "Catching up"));
  report(live.dataset.pulse, live.dataset.words);
  searchOn();
  setTimeout(refresh, PAUSE, live);
}
