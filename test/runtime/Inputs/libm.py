"""Prints a program that calls each function of libm, and prints each result and its bits."""

# The result and the arguments: x is a float, i an int, l a long long, X and I point to one that is set.
FUNCTIONS = {
    "x:x": "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 lgamma "
    "log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc y0 y1",
    "x:xx": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "x:xxx": "fma",
    ":xXX": "sincos",
    "x:xi": "ldexp scalbn",
    "x:ix": "jn yn",
    "i:x": "ilogb",
    "l:x": "llrint llround",
    "x:xI": "frexp",
    "x:xX": "modf",
    "x:xxI": "remquo",
}


def caller(name: str, form: str, bits: int) -> str:
    result, arguments = form.split(":")
    types = {"x": f"f{bits}", "i": "i32", "l": "i64", "X": f"memref<f{bits}>", "I": "memref<i32>", "": "()"}
    signature = f"({', '.join(types[kind] for kind in arguments)}) -> {types[result]}"
    floats = iter(["1.75" if name.startswith("acosh") else "0.75", "0.3", "-2.1"])
    lines, outputs = [f'vector.print str "{name} "'], [("%r", result)] if result else []
    for number, kind in enumerate(arguments):
        made = "memref.alloca()" if kind.isupper() else f"arith.constant {next(floats) if kind == 'x' else 3}"
        lines.append(f"%a{number} = {made} : {types[kind]}")
    operands = ", ".join(f"%a{number}" for number in range(len(arguments)))
    lines.append(f"{'%r = ' if result else ''}call @{name}({operands}) : {signature}")
    for number, kind in enumerate(arguments):
        if kind.isupper():
            lines.append(f"%o{number} = memref.load %a{number}[] : {types[kind]}")
            outputs.append((f"%o{number}", kind.lower()))
    for value, kind in outputs:
        lines.append(f"vector.print {value} : {types[kind]}")
        if kind == "x":
            lines.append(f"{value}_bits = arith.bitcast {value} : f{bits} to i{bits}")
            lines.append(f"vector.print {value}_bits : i{bits}")
    return "\n".join([f"func.func private @{name}{signature}", f"func.func @try_{name}() {{", *lines, "return\n}"])


calls = []
for form, stems in FUNCTIONS.items():
    for stem in stems.split():
        for name, bits in ((stem, 64), (stem + "f", 32)):
            print(caller(name, form, bits))
            calls.append(f"call @try_{name}() : () -> ()")
print("func.func @main() {", *calls, "return\n}", sep="\n")
