// The page for an <iframe>. Its parameters become the attributes of one <orrery-view>. They may stand
// after the #, where no proxy logs them.

/** Not `server`: the page shows only the server that it came from. */
const ATTRIBUTES = "token src model clip no-menu world eye target radius follow video".split(" ");

function configure(view: Element): void {
  const parameters = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  for (const name of ATTRIBUTES) {
    const value = parameters.get(name);
    if (value === null) view.removeAttribute(name);
    else view.setAttribute(name, value);
  }
}

const view = document.createElement("orrery-view");
view.style.cssText = "position: fixed; inset: 0; width: 100%; height: 100%";
configure(view);
document.body.append(view);
addEventListener("hashchange", () => configure(view));

export {};
