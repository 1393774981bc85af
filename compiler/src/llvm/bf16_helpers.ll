; Conversions to bfloat, rounded to nearest even. LLVM's x86 code calls them, and libgcc has them
; only from GCC 13 on.

define weak hidden bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, u0x7fff
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, u0x40
  %is_nan = fcmp uno float %x, %x
  %word = select i1 %is_nan, i32 %quiet, i32 %rounded
  %half = trunc i32 %word to i16
  %result = bitcast i16 %half to bfloat
  ret bfloat %result
}

; A float that is cut toward zero, and made odd if it lost anything, rounds as the double would.
define weak hidden bfloat @__truncdfbf2(double %x) nounwind {
  %size = call double @llvm.fabs.f64(double %x)
  %nearest = fptrunc double %x to float
  %back = fpext float %nearest to double
  %kept = call double @llvm.fabs.f64(double %back)
  %grew = fcmp ogt double %kept, %size
  %differs = fcmp one double %kept, %size
  %step = zext i1 %grew to i32
  %sticky = zext i1 %differs to i32
  %bits = bitcast float %nearest to i32
  %cut = sub i32 %bits, %step
  %odd = or i32 %cut, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
