// Each iteration swaps an element with one cell. The cell ends with the last element, not with the last lane.
func.func @delay_through_cell(%cell: memref<1xi16>, %line: memref<100xi16>) {
  affine.for %i = 0 to 100 {
    %old = affine.load %cell[0] : memref<1xi16>
    %new = affine.load %line[%i] : memref<100xi16>
    affine.store %new, %cell[0] : memref<1xi16>
    affine.store %old, %line[%i] : memref<100xi16>
  }
  return
}
