void report(int pass);
