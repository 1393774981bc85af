// Only clang's back end finds these.
void old(void) __attribute__((warning("it is old")));

void f(void) {
#ifdef QUIET
#pragma clang diagnostic ignored "-Wattribute-warning"
#else
#warning "This one is the front end's."
  __asm__("bogus");
#endif
  old();
}
