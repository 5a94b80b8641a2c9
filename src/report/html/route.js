// The state of the view. It is in the URL's fragment, so that a reload or a copied link restores it.

/** @typedef {"test" | "attempt" | "step" | "status" | "search" | "theme"} RouteKey `attempt` and `step` start at 1. */

/** @param {RouteKey} key */
function getRouteValue(key) {
  return readRoute().get(key) ?? undefined;
}

/** Returns the 0-based index that `key` holds, if it is less than `count`. @param {RouteKey} key @param {number} count */
function getRouteIndex(key, count) {
  const index = Number(getRouteValue(key)) - 1;
  return Number.isInteger(index) && index >= 0 && index < count ? index : undefined;
}

function readRoute() {
  // A link to an earlier version's report has only the test's position, which identifies no test.
  return new URLSearchParams(/^#\d+$/.test(location.hash) ? { test: location.hash } : location.hash.slice(1));
}

/**
 * Applies `changes`, in which an empty value removes its key, and renders the page.
 * @param {Partial<Record<RouteKey, string | number>>} changes
 */
function updateRoute(changes) {
  const route = readRoute();
  const previousTest = route.get("test");
  for (const [key, value] of Object.entries(changes)) value ? route.set(key, String(value)) : route.delete(key);
  history[route.get("test") === previousTest ? "replaceState" : "pushState"](null, "", `#${route}`);
  dispatchEvent(new Event("hashchange"));
}

function applyTheme() {
  document.documentElement.style.colorScheme = getRouteValue("theme") ?? "";
}

getElement("theme").onclick = () => {
  const theme = getRouteValue("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  updateRoute({ theme: theme === "dark" ? "light" : "dark" });
};
addEventListener("hashchange", applyTheme);
applyTheme();
