//! Goes through each function's loops from the outside in, and takes the largest regions that it can.

use crate::{
    Fate, Nest, Outcome, Refusal, Result, Settings,
    analysis::Analysis,
    emit::{self, Request},
    flow::{Flow, LoopId},
    llvm::{Block, Function, Unit},
    prepare::{self, ConstantArguments},
    profit::{self, Forecast},
    region::{Region, next_loop},
    source_text::Files,
    splice, stages,
};
use itertools::Itertools;
use polyhex_analysis::Target;
use polyhex_ir::SourcePosition;
use std::{cell::OnceCell, collections::HashMap, rc::Rc};

/// With one of these, a function asks for something that a kernel would not keep to.
const RESERVED: [(&str, &str); 11] = [
    ("optnone", "is not to be optimized"),
    ("optsize", "is optimized for size"),
    ("strictfp", "may change or read the floating-point environment"),
    ("noimplicitfloat", "may not use vector registers"),
    ("noredzone", "may not use the stack's red zone"),
    ("speculative_load_hardening", "is hardened against speculation"),
    ("sanitize_address", "is compiled for a sanitizer"),
    ("sanitize_hwaddress", "is compiled for a sanitizer"),
    ("sanitize_memory", "is compiled for a sanitizer"),
    ("sanitize_memtag", "is compiled for a sanitizer"),
    ("sanitize_thread", "is compiled for a sanitizer"),
];

/// Gives a nest's assembly, in which its symbol is local and no name is another nest's.
type Compile<'a> = &'a mut dyn FnMut(&Nest) -> Result<String>;

/// Replaces the loop nests of `unit` by the kernels that `compile` gives. Also returns whether `unit` has changed.
pub fn optimize(unit: &Unit, settings: &Settings, compile: Compile) -> (Vec<Outcome>, bool) {
    // This needs a valid unit, and so comes before any function is copied.
    let is_wanted =
        unit.definitions().into_iter().any(|it| it.is_internal() && prepare::has_loops(it));
    let constants = is_wanted.then(|| ConstantArguments::of(unit));
    let mut files = Files::new(&settings.prefix_maps);
    let (mut outcomes, mut changed, mut kernels) = (Vec::new(), Vec::new(), Kernels::default());
    for function in unit.definitions() {
        let name = function.name();
        let refuse = |why: &str| Fate::Left {
            why: Refusal::new(format!("its function {why}")),
            has_script: false,
        };
        let Some(flow) = Flow::of(function) else {
            let position = function.instructions().into_iter().find_map(|it| it.position());
            outcomes.push(Outcome {
                function: name,
                position,
                depth: 0,
                fate: refuse("jumps into a loop"),
            });
            continue;
        };
        if flow.loops().next().is_none() {
            continue;
        }
        let found = match (
            RESERVED.iter().find(|it| function.has_flag(it.0)),
            target_of(unit, function, settings),
        ) {
            (Some((_, why)), _) => Err(*why),
            (_, None) => Err("is for a processor without the vectors that polyhex knows"),
            (_, Some(target)) => function
                .copy()
                .map(|it| (it, target))
                .ok_or("calls setjmp, or takes a label's address"),
        };
        let (copy, target) = match found {
            Ok(found) => found,
            Err(why) => {
                outcomes
                    .extend(flow.loops().map(|looped| outcome(&name, &flow, looped, refuse(why))));
                continue;
            }
        };
        if let Some(constants) = &constants {
            prepare::set_arguments(copy, constants.get(&name));
        }
        prepare::canonicalize(copy, prepare::fused_widths(copy, &target));
        let is_vectorized = !target.is_hexagon();
        let (files, compile) = (&mut files, &mut *compile);
        let fates = HashMap::new();
        let mut search = Search {
            unit,
            settings,
            target,
            copy,
            name,
            files,
            compile,
            kernels: &mut kernels,
            fates,
            unreadable: HashMap::new(),
            flow: OnceCell::new(),
            forecast: OnceCell::new(),
        };
        let own = search.run();
        let has_kernel = own.iter().any(|it| matches!(it.fate, Fate::Starts { .. }));
        outcomes.extend(own);
        let is_repaired = is_vectorized && copy.spare_wrapping_loops();
        if has_kernel || is_repaired { changed.push((function, copy)) } else { copy.erase() }
    }
    // Until now, what is inlined has had no call of a kernel in it.
    changed.iter().for_each(|&(function, copy)| function.replace_by(copy));
    (outcomes, !changed.is_empty())
}

fn is_schedulers(script: &str) -> bool {
    script.trim_start().starts_with("scop")
}

fn outcome(function: &str, flow: &Flow, looped: LoopId, fate: Fate) -> Outcome {
    let depth = flow.loops_around(looped).count() - 1;
    Outcome { function: function.into(), position: flow.position(looped), depth, fate }
}

/// The target whose instructions are all among the function's features.
fn target_of(unit: &Unit, function: Function, settings: &Settings) -> Option<Target> {
    let features = function.attribute("target-features").unwrap_or_default();
    let has = |names: &[&str]| {
        names.iter().all(|name| features.split(',').any(|it| it.strip_prefix('+') == Some(name)))
    };
    let triple = unit.triple();
    let is_linux_elf = triple.contains("-linux-") || triple.starts_with("hexagon");
    (is_linux_elf && function.attribute("use-soft-float").as_deref() != Some("true"))
        .then_some(())?;
    let avoids_512 =
        matches!(function.attribute("prefer-vector-width").as_deref(), Some("128" | "256"));
    let name = match (triple.split('-').next()?, unit.pointer_bits()) {
        ("x86_64", 64) if has(&["avx512f", "avx512bw", "avx512dq", "avx512vl"]) && !avoids_512 => {
            "x86-64-v4".into()
        }
        ("x86_64", 64) if has(&["avx2", "fma", "f16c"]) => "x86-64-v3".into(),
        ("x86_64", 64) if has(&["sse2"]) => "x86-64-v2".into(),
        ("aarch64", 64) if has(&["neon", "dotprod", "i8mm"]) => "aarch64-i8mm".into(),
        ("aarch64", 64) if has(&["neon", "dotprod"]) => "aarch64-dotprod".into(),
        ("aarch64", 64) if has(&["neon"]) => "aarch64".into(),
        ("hexagon", 32) => {
            let versions =
                features.split(',').filter_map(|it| it.strip_prefix("+hvxv")?.parse::<u32>().ok());
            format!("hexagon-v{}", versions.max()?)
        }
        _ => return None,
    };
    let named = Target::new(&name, if has(&["hvx-length64b"]) { 64 } else { 128 }).ok()?;
    // The host's description has its caches too.
    let host = Target::host();
    let is_host = (host.architecture, host.vector_bytes)
        == (named.architecture, named.vector_bytes)
        && function.attribute("target-cpu") == Some(Unit::host_cpu())
        && (!host.has_byte_permutes || has(&["avx512vbmi"]))
        && (!host.dot_products.mixed_bytes
            || has(&["avx512vnni"])
            || has(&["avxvnni"])
            || has(&["i8mm"]));
    let given = settings.target.clone().filter(|it| it.vector_bytes == named.vector_bytes);
    Some(given.unwrap_or(if is_host { host } else { named }))
}

struct Search<'a> {
    unit: &'a Unit,
    settings: &'a Settings,
    target: Target,
    copy: Function,
    name: String,
    files: &'a mut Files,
    compile: Compile<'a>,
    kernels: &'a mut Kernels,
    /// By each loop's header.
    fates: HashMap<Block, Fate>,
    /// The single loops that the analysis has refused already.
    unreadable: HashMap<LoopId, Refusal>,
    /// Found again after each change.
    flow: OnceCell<Rc<Flow>>,
    forecast: OnceCell<Forecast>,
}

/// The symbol of each nest of the unit, by all else that it has. The copies of a helper share one.
type Kernels = HashMap<(String, [String; 2], bool), Result<String>>;

/// Why a region was not taken.
enum Miss {
    /// Its parts may still be.
    Unreadable(Refusal),
    Unprofitable(Refusal),
}

impl Search<'_> {
    fn run(&mut self) -> Vec<Outcome> {
        let unrolled = self.unroll_stages();
        let Some(flow) = Flow::of(self.copy) else { return Vec::new() };
        self.take_within(&flow, None);
        let fate = |looped: LoopId| self.fates[&flow.nodes[looped].block].clone();
        let mut outcomes = flow
            .loops()
            .map(|looped| outcome(&self.name, &flow, looped, fate(looped)))
            .collect_vec();
        for (_, within) in &unrolled {
            outcomes
                .iter_mut()
                .filter(|it| within.contains(&it.position))
                .for_each(|it| it.depth += 1);
        }
        outcomes.extend(unrolled.into_iter().map(|it| it.0));
        outcomes
    }

    /// Returns each unrolled loop, with the places of those in it.
    fn unroll_stages(&mut self) -> Vec<(Outcome, Vec<Option<SourcePosition>>)> {
        let Some(flow) = Flow::of(self.copy) else { return Vec::new() };
        let inside = |outer| flow.loops().filter(|&it| flow.holds(outer, it)).collect_vec();
        let scripts = flow.loops().map(|it| (it, self.script(&flow, it)));
        let scripts = scripts.filter(|it| it.1 != Ok(None)).collect_vec();
        // A user's script names the loops as they are written, and the scheduler's names the copies.
        let is_free = |&stages: &LoopId| {
            scripts.iter().all(|(own, script)| {
                let names_copies = matches!(script, Ok(Some(it)) if is_schedulers(it));
                !flow.holds(stages, *own) && (names_copies || !flow.holds(*own, stages))
            })
        };
        let outcomes: HashMap<_, _> =
            flow.loops().map(|it| (it, outcome(&self.name, &flow, it, Fate::Unrolled))).collect();
        let unrolled = stages::unroll(&flow, flow.loops().filter(is_free));
        if !unrolled.is_empty() {
            prepare::simplify(self.copy);
        }
        let places = |outer| inside(outer).iter().map(|it| outcomes[it].position.clone()).collect();
        unrolled.into_iter().map(|it| (outcomes[&it].clone(), places(it))).collect()
    }

    /// `flow` is the function's before any change. A change adds blocks, and leaves the loops.
    fn take_within(&mut self, flow: &Flow, parent: Option<LoopId>) {
        let mut runs = Vec::<Vec<LoopId>>::new();
        for looped in flow.loops().filter(|&it| flow.parent(it) == parent) {
            // The scheduler's own scripts speak of neighbours too.
            let is_open = |script: Option<String>| script.is_none_or(|it| is_schedulers(&it));
            let has_no_script = self.script(flow, looped) == Ok(None);
            let earlier =
                runs.iter_mut().find(|run| next_loop(flow, run[run.len() - 1]) == Some(looped));
            match earlier
                .filter(|run| has_no_script && self.script(flow, run[0]).is_ok_and(is_open))
            {
                Some(run) => run.push(looped),
                None => runs.push(vec![looped]),
            }
        }
        let is_single = |looped: &LoopId| flow.loops().all(|it| flow.parent(it) != Some(*looped));
        for run in runs {
            // On a CPU, each single loop is weighed against LLVM's code for it.
            let is_split = !self.target.is_hexagon()
                && !self.settings.takes_all
                && run.iter().all(is_single)
                && self.script(flow, run[0]) == Ok(None);
            run.chunks(if is_split { 1 } else { run.len() })
                .for_each(|part| self.take_run(flow, part));
        }
    }

    fn take_run(&mut self, flow: &Flow, run: &[LoopId]) {
        let outcome = self.take(flow, run);
        let has_script = self.script(flow, run[0]) != Ok(None);
        let header = |looped: LoopId| flow.nodes[looped].block;
        let within =
            flow.loops().filter(|&it| run.iter().any(|&outer| flow.holds(outer, it))).map(header);
        match (outcome, run) {
            (Ok(conditions), _) => {
                self.fates.extend(within.map(|it| (it, Fate::Joins)));
                self.fates.insert(header(run[0]), Fate::Starts { conditions });
            }
            (Err(Miss::Unprofitable(why)), _) => {
                self.fates.extend(
                    within.map(|it| (it, Fate::Left { why: why.clone(), has_script: false })),
                );
                self.fates.insert(header(run[0]), Fate::Left { why, has_script });
            }
            (Err(Miss::Unreadable(why)), &[looped]) => {
                self.fates.insert(header(looped), Fate::Left { why, has_script });
                self.take_within(flow, Some(looped));
            }
            (Err(Miss::Unreadable(_)), _) => {
                let readable = run.iter().map(|&it| (it, self.is_readable(flow, it))).collect_vec();
                let parts = readable.chunk_by(|a, b| a.1 && b.1).collect_vec();
                let parts = if parts.len() > 1 { parts } else { readable.chunks(1).collect() };
                for part in parts {
                    self.take_run(flow, &part.iter().map(|it| it.0).collect_vec());
                }
            }
        }
    }

    fn script(&mut self, flow: &Flow, looped: LoopId) -> Result<Option<String>, String> {
        flow.position(looped).map_or(Ok(None), |at| self.files.script(&at))
    }

    /// The function's control flow as it is now, and the first and last loop of the run in that.
    fn current(&self, old: &Flow, run: &[LoopId]) -> (Rc<Flow>, [LoopId; 2]) {
        let find = || Flow::of(self.copy).expect("a guard jumps into no loop").into();
        let flow: Rc<Flow> = self.flow.get_or_init(find).clone();
        let ends = [run[0], run[run.len() - 1]].map(|it| flow.block_of(old.terminator(it)));
        let ends = ends.map(|it| it.expect("the source's loops stay"));
        (flow, ends)
    }

    fn is_readable(&mut self, old: &Flow, looped: LoopId) -> bool {
        let (flow, [own, _]) = self.current(old, &[looped]);
        let bits = self.target.index_bits;
        let why =
            Region::new(&flow, own, own).and_then(|it| Analysis::of(&it, bits).map(drop)).err();
        self.unreadable.extend(why.map(|why| (looped, why)));
        !self.unreadable.contains_key(&looped)
    }

    /// Returns what the guard tests, in words.
    fn take(&mut self, old: &Flow, run: &[LoopId]) -> Result<Vec<&'static str>, Miss> {
        let (flow, [first, last]) = self.current(old, run);
        let unreadable = |why: &str| Miss::Unreadable(Refusal::new(why));
        let script = self.script(&flow, first).map_err(|why| unreadable(&why))?;
        if let Some(why) = run.iter().find_map(|it| self.unreadable.get(it)) {
            return Err(Miss::Unreadable(why.clone()));
        }
        let region = Region::new(&flow, first, last).map_err(Miss::Unreadable)?;
        if region.loops().any(|it| it != first && self.script(&flow, it) != Ok(None)) {
            return Err(unreadable("a loop in it has a script of its own"));
        }
        let is_demanded = self.settings.takes_all || script.is_some();
        let is_flat = profit::competes_with_llvm(&region, &self.target);
        if !is_demanded && is_flat {
            profit::require_free_order(&region).map_err(Miss::Unprofitable)?;
        }
        let mut analysis =
            Analysis::of(&region, self.target.index_bits).map_err(Miss::Unreadable)?;
        let mut conditions =
            Vec::from_iter(analysis.checks_overlap.then_some("its arrays do not overlap"));
        if !is_demanded {
            let tests_work =
                profit::require_work(&mut analysis, &self.target).map_err(Miss::Unprofitable)?;
            conditions.extend(tests_work.then_some("its loops are long enough"));
        }
        if !is_demanded && !self.target.is_hexagon() {
            profit::require_few_cases(&analysis).map_err(Miss::Unreadable)?;
        }
        let forecast = || self.forecast.get_or_init(|| Forecast::of(self.copy));
        if !is_demanded && is_flat {
            profit::require_short_strides(&analysis).map_err(Miss::Unprofitable)?;
            forecast().require_scalar(&region).map_err(Miss::Unprofitable)?;
        } else if !is_demanded && !self.target.is_hexagon() && profit::only_streams(&analysis) {
            forecast().require_scalar(&region).map_err(Miss::Unprofitable)?;
        }
        if !self.target.has_cheap_unaligned_access() {
            analysis.restore_steps();
        }

        let letters = self.name.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_');
        let number = self.kernels.values().flatten().count();
        let symbol = format!("polyhex.{}.{number}", String::from_iter(letters));
        let is_named = script.is_some() || self.settings.names_loops;
        let name = |looped| Some((looped, self.files.counter(&flow.position(looped)?)?));
        let names = region.loops().filter(|_| is_named).filter_map(name).collect();
        let features = self.copy.attribute("target-features").unwrap_or_default();
        let request = Request { symbol: &symbol, script: script.as_deref(), names };
        let kernel = emit::kernel(&mut analysis, request).map_err(Miss::Unreadable)?;
        let nest = Nest {
            mlir: kernel.mlir,
            symbol,
            position: flow.position(first),
            target: self.target.clone(),
            cpu: self.copy.attribute("target-cpu").unwrap_or_default(),
            features,
            is_demanded,
            needs_lanes: is_flat || self.target.is_hexagon(),
            has_script: script.is_some(),
            is_hosted: self.copy.attribute("no-builtins").is_none(),
        };
        let machine = [nest.cpu.clone(), nest.features.clone()];
        let key = (nest.mlir.replacen(&nest.symbol, "", 1), machine, nest.is_hosted);
        let symbol = self.kernels.entry(key).or_insert_with(|| {
            self.unit.append_assembly(&(self.compile)(&nest)?);
            Ok(nest.symbol)
        });
        let symbol = symbol.clone().map_err(Miss::Unprofitable)?;
        splice::call_kernel(self.unit, &analysis, &symbol, &kernel.arguments);
        self.flow.take();
        Ok(conditions)
    }
}
