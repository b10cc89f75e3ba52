"""Seeded random loop nests, and the truth about each loop from listing every address that it touches."""

import random
from collections import defaultdict

COUNTERS = "ijk"


def affine(dice, names):
    terms = [f"{dice.choice([1, 1, 1, 2, 3, -1, -2])} * {name}" for name in names if dice.random() < 0.65]
    return " + ".join([*terms, str(dice.randint(0, 6))])


def subscript(dice, names):
    """Valid in both C and Python. The dividends stay positive, where the two agree."""
    first, second = affine(dice, names), affine(dice, names)
    return dice.choice([first, first, first, f"({first}) * n + {second}", f"{names[0]} * n + {names[-1]}",
                        f"div_({first} + 200, {dice.randint(2, 4)})", f"({first} + 200) % {dice.choice([3, 8, 'n'])}",
                        f"min_({first}, {second})", f"({first}) & 7"])


class Nest:
    """Up to three loops around one or two statements `if (guard) array[write] = array[read]`."""

    def __init__(self, seed):
        dice = random.Random(seed)
        self.n = dice.randint(1, 6)
        self.is_symbolic = dice.random() < 0.5
        self.names = list(COUNTERS[:dice.randint(1, 3)])
        self.loops = [(dice.choice(["0", "0", "1", *self.names[:depth]]),
                       dice.choice(["n", "n", "5", "2 * n", *(f"{name} + 2" for name in self.names[:depth])]),
                       dice.choice([1, 1, 1, 2, 3, -1, -2])) for depth in range(len(self.names))]
        self.statements = []
        for _ in range(dice.choice([1, 1, 2])):
            guard = f"{affine(dice, self.names)} {dice.choice(['<', '>=', '==', '!='])} {affine(dice, self.names)}"
            write = subscript(dice, self.names)
            read = dice.choice([write, f"({write}) + {dice.choice(['1', '2', 'n'])}", subscript(dice, self.names)])
            self.statements.append((guard if dice.random() < 0.3 else "1", write, read))

    def lines(self, name):
        """The loops come on the lines after the first."""
        lines = [f"void {name}(int *array, int given) {{ int n = {'given' if self.is_symbolic else self.n};"]
        for counter, (low, high, step) in zip(self.names, self.loops):
            start, test = (low, f"< {high}") if step > 0 else (high, f"> {low}")
            lines.append(f"for (int {counter} = {start}; {counter} {test}; {counter} += {step})")
        body = " ".join(f"if ({guard}) array[{write}] = array[{read}];" for guard, write, read in self.statements)
        return [*lines, f"{{ {body} }} }}"]

    def iterations(self, values):
        depth = len(values) - 3
        if depth == len(self.names):
            yield values
            return
        low, high, step = self.loops[depth]
        for value in range(*(eval(bound, {}, values) for bound in ((low, high) if step > 0 else (high, low))), step):
            yield from self.iterations({**values, self.names[depth]: value})

    def independent(self):
        """By loop, for this value of n."""
        touches = defaultdict(list)
        statements = [[compile(part, "", "eval") for part in statement] for statement in self.statements]
        for values in self.iterations({"n": self.n, "min_": min, "div_": int.__floordiv__}):
            position = tuple(values[name] for name in self.names)
            for guard, write, read in statements:
                if eval(guard, {}, values):
                    touches[eval(write, {}, values)].append((position, True))
                    touches[eval(read, {}, values)].append((position, False))
        carried = {next(depth for depth, (p, q) in enumerate(zip(writer, other)) if p != q)
                   for uses in touches.values() for writer, writes in set(uses) if writes
                   for other, _ in set(uses) if other != writer}
        return [depth not in carried for depth in range(len(self.names))]


def write_nests(file, seeds):
    """Gives, by line, whether the loop is independent and whether its bounds are symbolic."""
    lines = ["#define min_(p, q) ((p) < (q) ? (p) : (q))", "#define div_(p, q) ((p) / (q))"]
    truth = {}
    for seed in seeds:
        nest = Nest(seed)
        for line, independent in enumerate(nest.independent(), len(lines) + 2):
            truth[line] = (independent, nest.is_symbolic)
        lines += nest.lines(f"nest{seed}")
    file.write_text("\n".join(lines) + "\n")
    return truth
