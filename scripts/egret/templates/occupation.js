// The busy cores of each node over time, in occupation.html.
/* global dayAndClock, hasDates, nodeName, unpackNumbers */
export async function showOccupation(runs, times) {
  const MOST_BARS = 512;
  const root = document.getElementById("occupation");
  const form = root.querySelector("form");
  const { run, nodes, play, time } = form.elements;
  const nodesOf = group => Array.from({ length: group.count }, (_, node) =>
    ({ name: nodeName(group, node), class: group.name, cores: group.cores }));
  const unpacked = await Promise.all(runs.map(async one =>
    ({ ...one, all: one.cluster.classes.flatMap(nodesOf), busy: await unpackNumbers(one.busy) })));
  let player = null;

  function names(word, node, number) {
    const range = word.match(/^(\d+)(?:-(\d+))?$/);
    return range ? +range[1] <= number && number <= +(range[2] ?? range[1]) : word === node.name || word === node.class;
  }

  function bar(node, busy) {
    const row = document.createElement("li");
    const [name, fill, count] = [0, 1, 2].map(() => row.appendChild(document.createElement("span")));
    row.className = busy < 0 ? "down" : "";
    name.textContent = name.title = node.name;
    fill.className = "bar";
    fill.style.setProperty("--busy", `${100 * busy / node.cores}%`);
    count.textContent = busy < 0 ? "down" : `${busy}/${node.cores}`;
    return row;
  }

  function draw() {
    const { cluster, all, busy, running, waiting } = unpacked[run.selectedIndex], frame = +time.value;
    const words = nodes.value.split(",").map(word => word.trim()).filter(Boolean);
    const chosen = [...all.keys()].filter(number => !words.length || words.some(word => names(word, all[number], number)));
    root.querySelector("ul").replaceChildren(
      ...chosen.slice(0, MOST_BARS).map(number => bar(all[number], busy[frame * all.length + number])));
    const [day, clock] = dayAndClock(times[frame], cluster, times[0]);
    const more = `. These are the first ${MOST_BARS} of ${chosen.length.toLocaleString("en")} nodes: name others above.`;
    root.querySelector("output").textContent = !chosen.length ? "No node has that number, name or class." :
      `On ${day} at ${clock.slice(0, 8)}${hasDates(cluster) ? " UTC" : ""}: ${running[frame]} running, ` +
      `${waiting[frame]} waiting${chosen.length > MOST_BARS ? more : ""}`;
  }

  function toggle() {
    player = player ? clearInterval(player) : setInterval(() => {
      time.value = (+time.value + 1) % (+time.max + 1);
      draw();
    }, 200);
    play.textContent = player ? "Pause" : "Play";
  }

  form.addEventListener("input", draw);
  form.addEventListener("submit", event => event.preventDefault());
  play.addEventListener("click", toggle);
  draw();
  root.ariaBusy = false;
}
