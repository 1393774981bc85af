// A hardware loop would count up to a `!=` that the other exit makes unreachable.
// RANGE: %p0 -2147483648 2147483647
// RANGE: %p1 -4 12
func.func @control_8001313(%m0: memref<16xi32>, %m1: memref<1xi32>, %m2: memref<12x12xi32>, %p0: i32, %p1: i32) {
  %c1 = arith.constant 0 : index
  %c2 = arith.constant 15 : i32
  %c4 = arith.constant 0 : i32
  %c10 = arith.constant 7 : i32
  %c12 = arith.constant -1 : i32
  %c29 = arith.constant 8 : index
  %c30 = arith.constant 1 : i32
  %c54 = arith.constant 31 : i32
  %c69 = arith.constant 3 : index
  %c80 = arith.constant 2 : index
  %v3 = arith.andi %p1, %c2 : i32
  %v5 = arith.addi %v3, %c4 : i32
  %v6 = arith.index_cast %v5 : i32 to index
  %v7 = memref.load %m0[%v6] : memref<16xi32>
  %v8 = arith.addi %v7, %p0 : i32
  %v11 = arith.andi %p1, %c10 : i32
  %v13 = arith.addi %v11, %c12 : i32
  %v19, %v20, %v21 = scf.while (%v14 = %c4, %v15 = %v8) : (i32, i32) -> (i64, i32, i32) {
    %v22 = arith.andi %v15, %c2 : i32
    %v23 = arith.addi %v22, %c4 : i32
    %v24 = arith.index_cast %v23 : i32 to index
    %v25 = memref.load %m0[%v24] : memref<16xi32>
    %v26 = arith.addi %v25, %p1 : i32
    %v31 = arith.andi %v26, %c30 : i32
    %v32 = arith.addi %v31, %c30 : i32
    %v33 = arith.index_cast %v32 : i32 to index
    %v34 = scf.parallel (%i28) = (%c1) to (%c29) step (%v33) init (%p0) -> (i32) {
      %v35 = arith.index_cast %i28 : index to i32
      %v36 = arith.andi %v8, %c2 : i32
      %v37 = arith.addi %v36, %c4 : i32
      %v38 = arith.index_cast %v37 : i32 to index
      %v39 = memref.load %m0[%v38] : memref<16xi32>
      %v40 = arith.addi %v39, %p0 : i32
      %v45 = arith.cmpi ugt, %v35, %v35 : i32
      %v42, %v43, %v44 = scf.if %v45 -> (i32, i32, i32) {
        %v46 = arith.andi %v40, %c2 : i32
        %v47 = arith.addi %v46, %c4 : i32
        %v48 = arith.index_cast %v47 : i32 to index
        %v49 = memref.load %m0[%v48] : memref<16xi32>
        %v50 = arith.addi %v49, %v15 : i32
        %v52 = arith.minui %v40, %v40 : i32
        scf.yield %v35, %v52, %v50 : i32, i32, i32
      }
      else {
        %v57 = arith.andi %v40, %c2 : i32
        %v58 = arith.addi %v57, %c4 : i32
        %v59 = arith.index_cast %v58 : i32 to index
        %v60 = memref.load %m0[%v59] : memref<16xi32>
        %v61 = arith.addi %v60, %v35 : i32
        %v62 = arith.muli %v15, %v26 : i32
        scf.yield %v61, %v62, %v26 : i32, i32, i32
      }
      scf.reduce(%v42 : i32) {
        ^bb0(%v105: i32, %v106: i32):
        %v107 = arith.maxsi %v105, %v106 : i32
        scf.reduce.return %v107 : i32
      }
    }
    %v159 = arith.cmpi slt, %v14, %v13 : i32
    %v160 = arith.andi %p0, %c10 : i32
    %v161 = arith.cmpi ne, %v160, %v14 : i32
    %v162 = arith.andi %v159, %v161 : i1
    %v163 = arith.extsi %p0 : i32 to i64
    scf.condition(%v162) %v163, %v14, %v34 : i64, i32, i32
  }
  do {
    ^bb0(%v17: i64, %v16: i32, %v18: i32):
    %v164 = arith.trunci %v17 : i64 to i32
    %v165 = arith.andi %p0, %c2 : i32
    %v166 = arith.addi %v165, %c4 : i32
    %v167 = arith.index_cast %v166 : i32 to index
    %v168 = memref.load %m0[%v167] : memref<16xi32>
    %v169 = arith.addi %v168, %v8 : i32
    %v171 = arith.andi %p1, %c10 : i32
    %v172 = arith.addi %v171, %c12 : i32
    %v178, %v179, %v180 = scf.while (%v173 = %c4, %v174 = %v169) : (i32, i32) -> (i64, i32, i32) {
      %v197 = arith.cmpi slt, %v173, %v172 : i32
      %v198 = arith.andi %v174, %c10 : i32
      %v199 = arith.cmpi ne, %v198, %v173 : i32
      %v200 = arith.andi %v197, %v199 : i1
      %v201 = arith.extsi %v174 : i32 to i64
      scf.condition(%v200) %v201, %v173, %v164 : i64, i32, i32
    }
    do {
      ^bb0(%v176: i64, %v175: i32, %v177: i32):
      %v202 = arith.trunci %v176 : i64 to i32
      %v203 = arith.andi %v202, %c2 : i32
      %v204 = arith.addi %v203, %c4 : i32
      %v205 = arith.index_cast %v204 : i32 to index
      %v206 = memref.load %m0[%v205] : memref<16xi32>
      %v207 = arith.addi %v206, %p1 : i32
      %v208 = arith.subi %v18, %v177 : i32
      scf.forall (%i209, %i210) in (%c80, %c69) {
        %v221 = arith.index_cast %i210 : index to i32
        %v222 = arith.andi %v221, %c2 : i32
        %v223 = arith.addi %v222, %c4 : i32
        %v224 = arith.index_cast %v223 : i32 to index
        %v225 = memref.load %m0[%v224] : memref<16xi32>
        %v226 = arith.addi %v225, %v221 : i32
        %v228 = arith.andi %v207, %c10 : i32
        %v229 = arith.addi %v228, %c12 : i32
        %v235, %v236, %v237 = scf.while (%v230 = %c4, %v231 = %v221) : (i32, i32) -> (i64, i32, i32) {
          %v238 = arith.andi %v231, %c2 : i32
          %v239 = arith.addi %v238, %c4 : i32
          %v240 = arith.index_cast %v239 : i32 to index
          %v241 = memref.load %m0[%v240] : memref<16xi32>
          %v242 = arith.addi %v241, %v226 : i32
          %v243 = arith.addi %v242, %v231 : i32
          %v244 = memref.load %m2[%i209, %i210] : memref<12x12xi32>
          %v245 = arith.muli %v244, %c54 : i32
          %v246 = arith.addi %v245, %v243 : i32
          memref.store %v246, %m2[%i209, %i210] : memref<12x12xi32>
          %v247 = arith.ori %v242, %v242 : i32
          %v248 = memref.load %m2[%i209, %i210] : memref<12x12xi32>
          %v249 = arith.muli %v248, %c54 : i32
          %v250 = arith.addi %v249, %v247 : i32
          memref.store %v250, %m2[%i209, %i210] : memref<12x12xi32>
          %v251 = arith.cmpi slt, %v230, %v229 : i32
          %v252 = arith.andi %v231, %c10 : i32
          %v253 = arith.cmpi ne, %v252, %v230 : i32
          %v254 = arith.andi %v251, %v253 : i1
          %v255 = arith.extsi %v231 : i32 to i64
          scf.condition(%v254) %v255, %v230, %v18 : i64, i32, i32
        }
        do {
          ^bb0(%v233: i64, %v232: i32, %v234: i32):
          %v262 = arith.subi %v221, %v234 : i32
          %v263 = memref.load %m2[%i209, %i210] : memref<12x12xi32>
          %v264 = arith.muli %v263, %c54 : i32
          %v265 = arith.addi %v264, %v262 : i32
          memref.store %v265, %m2[%i209, %i210] : memref<12x12xi32>
          %v266 = arith.maxsi %v234, %v262 : i32
          %v270 = arith.addi %v232, %c30 : i32
          scf.yield %v270, %v266 : i32, i32
        }
      }
      %v306 = arith.addi %v208, %v208 : i32
      %v310 = arith.addi %v175, %c30 : i32
      scf.yield %v310, %v306 : i32, i32
    }
    %v311 = arith.trunci %v178 : i64 to i32
    %v312 = arith.addi %v16, %c30 : i32
    scf.yield %v312, %v311 : i32, i32
  }
  return
}
