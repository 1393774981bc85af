"""Prints a program that prints 1 for each test of a type's layout."""

INTEGERS = ["i24", "i40", "i64", "i65", "i96", "i128", "i136", "i200"]
VECTORS = ["vector<3xi8>", "vector<3xi64>", "vector<5xi16>", "vector<2x3xi32>"]


def equal(a: str, b: str, of: str) -> str:
    if not of.startswith("vector"):
        return f"%same = arith.cmpi eq, {a}, {b} : {of}\nvector.print %same : i1"
    last = "[1, 2]" if "2x3" in of else "[2]"
    element = of[:-1].rpartition("x")[2]
    lanes = [f"%lane{n} = vector.extract {value}{last} : {element} from {of}" for n, value in enumerate((a, b))]
    return "\n".join([*lanes, equal("%lane0", "%lane1", element)])


def constant(name: str, value: int, of: str) -> str:
    return f"{name} = arith.constant {f'dense<{value}>' if of.startswith('vector') else value} : {of}"


def buffers(of: str) -> str:
    """The last element survives a fill of the next allocation, and a copy reaches it."""
    buffer = f"memref<500x{of}>"
    return f"""{constant("%kept", -3, of)}
{constant("%other", 5, of)}
%a = memref.alloc() : {buffer}
%b = memref.alloc() : {buffer}
%c = memref.alloc() : {buffer}
affine.for %i = 0 to 500 {{ affine.store %kept, %b[%i] : {buffer} }}
affine.for %i = 0 to 500 {{
  affine.store %other, %a[%i] : {buffer}
  affine.store %other, %c[%i] : {buffer}
}}
%address = memref.extract_aligned_pointer_as_index %a : {buffer} -> index
call @escape(%address) : (index) -> ()
memref.copy %b, %a : {buffer} to {buffer}
call @escape(%address) : (index) -> ()
%last = affine.load %a[499] : {buffer}
{equal("%last", "%kept", of)}"""


def field(of: str, number: int) -> tuple[str, str]:
    """A constant address of a field agrees with the initializer."""
    struct = f"!llvm.struct<(i8, {of}, ptr, {of})>"
    return (
        f"""llvm.mlir.global internal @global{number}() : {struct} {{
%zero = llvm.mlir.zero : {struct}
%value = llvm.mlir.constant({"dense<42>" if of.startswith("vector") else 42} : {of}) : {of}
%second = llvm.insertvalue %value, %zero[1] : {struct}
%fourth = llvm.insertvalue %value, %second[3] : {struct}
llvm.return %fourth : {struct}
}}""",
        f"%start = llvm.mlir.addressof @global{number} : !llvm.ptr\n{constant('%value', 42, of)}\n"
        + "\n".join(
            f"""scf.execute_region {{
%at = llvm.getelementptr %start[0, {position}] : (!llvm.ptr) -> !llvm.ptr, {struct}
%found = llvm.load volatile %at : !llvm.ptr -> {of}
{equal("%found", "%value", of)}
scf.yield
}}"""
            for position in (1, 3)
        ),
    )


globals_, fields = zip(*(field(of, number) for number, of in enumerate(INTEGERS + VECTORS[:3] + ["i16"])), strict=True)
bodies = [*map(buffers, INTEGERS + VECTORS + ["index", "i16"]), *fields]
print(*globals_, sep="\n")
print("""func.func @escape(%address: index) attributes {no_inline} {
%word = arith.index_cast %address : index to i32
llvm.inline_asm has_side_effects "", "r,~{memory}" %word : (i32) -> ()
return
}""")
for number, body in enumerate(bodies):
    print(f"func.func @test{number}() {{\n{body}\nreturn\n}}")
print("func.func @main() {", *(f"call @test{n}() : () -> ()" for n in range(len(bodies))), "return\n}", sep="\n")
