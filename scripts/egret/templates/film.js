// Steps through the protocol's messages, in film.html.
export function showFilm(film, places, meanings) {
  const shades = ["#7fd6b8", "#cfe8f5", "#9cc7e6", "#6fa6d6", "#4f86c0"];
  const root = document.getElementById("film");
  const form = root.querySelector("form");
  const svg = root.querySelector("svg");
  const { gradient, back, play, next, hunt, step } = form.elements;
  let player = null;
  let began = 0;  // The step at which the hunt that it follows did.

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }
  const add = (tag, attributes, parent = svg) =>
    set(parent.appendChild(document.createElementNS(svg.namespaceURI, tag)), attributes);
  const between = ([x1, y1], [x2, y2]) => ({ x1, y1, x2, y2 });

  const [right, bottom] = [0, 1].map(axis => Math.max(...places.map(place => place[axis])));
  set(svg, { viewBox: `-.8 -.8 ${right + 1.6} ${bottom + 1.6}` });
  for (const [node, others] of film.neighbours.entries()) {
    for (const other of others) {
      const [[x, y], [u, v]] = [places[node], places[other]];
      const length = Math.hypot(u - x, v - y);
      // A link that wraps around, or leads to another layer, is a stub.
      add("line", between([x, y], length < 1.5 ? [u, v] : [x + .7 * (x - u) / length, y + .7 * (y - v) / length]));
    }
  }
  const discs = places.map(([cx, cy]) => add("circle", { cx, cy, r: .32 }));
  discs.forEach((disc, node) => { add("title", {}, disc).textContent = `node ${node}`; });
  const numbers = places.map(([x, y]) => add("text", { x, y }));
  const focus = add("circle", { class: "focus", r: .45 });
  const arrow = add("line", { class: "arrow", "marker-end": "url(#film-head)" });

  // The cores that each node has told the hunter of, so far.
  function progress() {
    const [, , , , job, , need] = film.steps[began], held = new Map();
    let hasLaunched = false;
    for (const [, kind, from, to, own, , cores] of film.steps.slice(began, +step.value + 1)) {
      if (own !== job || hasLaunched) continue;
      if ((kind === "confirm" || kind === "report") && cores > 0) held.set(from, cores);
      else if (kind === "report" || kind === "recall") held.delete(from);
      else if (kind === "lend") held.delete(to);
      hasLaunched = kind === "launch";
    }
    return { job, need, held, hasLaunched };
  }

  function inWords({ job, need, held, hasLaunched }) {
    if (need === undefined) return "";  // The results of release 0.1.0 do not tell.
    const lacking = Math.max(0, need - [...held.values()].reduce((sum, cores) => sum + cores, 0));
    const nodes = held.size ? `node${held.size > 1 ? "s" : ""} ${[...held.keys()].join(", ")}` : "no node yet";
    return `\nJob ${job} has found ${nodes}, and ` +
           (hasLaunched ? "has started." : `still needs ${lacking} of ${need} core${need > 1 ? "s" : ""}.`);
  }

  function draw() {
    const search = progress();
    const states = [...film.nodes];
    for (const [, , , , , changes] of film.steps.slice(0, +step.value + 1)) {
      for (const [node, state] of changes) states[node] = state;
    }
    states.forEach(([reserved, ...proximities], node) => {
      const hops = proximities[gradient.selectedIndex];
      set(discs[node], { fill: hops < 0 ? "#eef1f4" : shades[Math.min(hops, shades.length - 1)],
                         stroke: search.held.has(node) ? "#e08a1e" : reserved ? "#1d2733" : "none" });
      numbers[node].textContent = hops < 0 ? "" : hops;
    });
    const [time, kind, from, to, job] = film.steps[step.value];
    set(arrow, { ...between(places[from], places[to]), visibility: from === to ? "hidden" : "visible" });
    set(focus, { cx: places[from][0], cy: places[from][1] });
    const where = from === to ? `node ${from}` : `node ${from} to node ${to}`;
    root.querySelector("output").textContent =
      `Step ${+step.value + 1} of ${film.steps.length}, at ${time.toLocaleString("en", { minimumFractionDigits: 5 })} s. `
      + `${kind}, ${where}${job === null ? "" : `, job ${job}`}: ${meanings[kind]}${inWords(search)}`;
  }

  function go(index) {
    step.value = (index + film.steps.length) % film.steps.length;
    follow();
  }

  // It stays with a hunt until its launch, and then takes the latest that has begun.
  function follow() {
    if (step.value < began || progress().hasLaunched && film.steps[step.value][1] !== "launch")
      began = film.steps.findLastIndex(([, kind], index) => index <= +step.value && kind === "hunt");
    draw();
  }

  function toggle() {
    player = player ? clearInterval(player) : setInterval(() => {
      go(+step.value + 1);
      const [, kind, , , job] = film.steps[step.value];
      if (step.value === step.max || (kind === "launch" && job === progress().job)) toggle();
    }, 250);
    play.textContent = player ? "Pause" : "Play";
  }

  play.addEventListener("click", toggle);
  back.addEventListener("click", () => go(+step.value - 1));
  next.addEventListener("click", () => go(+step.value + 1));
  hunt.addEventListener("click", () => {
    began = Math.max(0, film.steps.findIndex(([, kind], index) => index > +step.value && kind === "hunt"));
    go(began);
  });
  form.addEventListener("input", follow);
  draw();
}
