//! `--isolate-transfer-reads`. Upstream's unrolling takes a `vector.insert` that is the only user of
//! a read for one that it made itself, and crashes on any other.

use polyhex_ir::prelude::*;

pub struct IsolateTransferReads;

impl Pass for IsolateTransferReads {
    const NAME: &str = "isolate-transfer-reads";
    const SUMMARY: &str = "Put each n-D vector.transfer_read into a region of its own";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_unrolled = |op: &Op| {
            op.is("vector.transfer_read")
                && op.result(0).ty().rank() > 1
                && !op.parent().is_some_and(|parent| parent.is("vector.mask"))
        };
        for read in root.descendants().into_iter().filter(is_unrolled) {
            let scope = Builder::before(read).op("scf.execute_region");
            let scope = scope.results(&read.result_types()).regions(1).build();
            read.result(0).replace_uses(scope.result(0));
            let inside = Builder::at_end(scope.region(0).add_block(&[]), read.location());
            inside.adopt(read);
            inside.scf_yield(&read.results());
        }
        Ok(())
    }
}
