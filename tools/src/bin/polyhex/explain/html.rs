//! The explanation as one page that needs no other file, and no script.

use super::{drawing, label, ranking};
use itertools::Itertools;
use polyhex::{
    Options, Source,
    explain::{Explanation, Note, Picture, Ranking, Schedule, SourceLoop},
    ir::SourcePosition,
};
use std::collections::BTreeMap;

const STYLE: &str = include_str!("page.css");

/// Data such as a table of weights is cut to this many characters.
const LONGEST_LINE: usize = 200;

pub fn page(source: &Source, options: &Options, explanation: &Explanation) -> String {
    let page = Page { source, explanation };
    let (name, target) = (escape(&source.name), escape(&options.target.name));
    let schedules = explanation.schedules.iter().map(|schedule| page.schedule(schedule)).join("\n");
    let schedules = if schedules.is_empty() {
        "<p>No loop nest was scheduled.</p>".to_owned()
    } else {
        schedules
    };
    let rankings = ranking::worth_showing(explanation).map(|it| page.ranking(it)).join("");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}: polyhex explain</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{name}</h1><p>What polyhex does with each loop, for <b>{target}</b>.</p></header>
{}
<main>
<section id="source">{rankings}<h2>Source</h2>
{}
</section>
<section id="schedules"><h2>Schedules</h2>
{schedules}
</section>
</main>
</body>
</html>
"#,
        drawing::DEFINITIONS,
        page.listing(),
    )
}

struct Page<'a> {
    source: &'a Source,
    explanation: &'a Explanation,
}

impl Page<'_> {
    fn is_listed(&self, position: &SourcePosition) -> bool {
        position.file == self.source.name && !self.source.is_bytecode()
    }

    /// The source with the notes under their lines, and then the notes on other files.
    fn listing(&self) -> String {
        let in_loops = self
            .explanation
            .loops
            .iter()
            .flat_map(|report| report.notes.iter().map(|note| (Some(&report.position), note)));
        let elsewhere =
            self.explanation.elsewhere.iter().map(|(position, note)| (position.as_ref(), note));
        let (mut by_line, mut unlisted) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (position, note) in in_loops.chain(elsewhere) {
            match position.filter(|position| self.is_listed(position)) {
                Some(position) => by_line.entry(position.line).or_default().push(note),
                None => unlisted.entry(position).or_default().push(note),
            }
        }

        let text = if self.source.is_bytecode() {
            "".into()
        } else {
            String::from_utf8_lossy(&self.source.bytes)
        };
        let lines = (1..).zip(text.lines()).map(|(number, line)| {
            let shown: String = line.chars().take(LONGEST_LINE).collect();
            let (code, cut) = (escape(&shown), if shown.len() < line.len() { " …" } else { "" });
            let own = by_line.get(&number);
            let class = if own.is_some() { "line noted" } else { "line" };
            let indent = line.chars().take_while(|letter| letter.is_whitespace()).count().min(24);
            let notes = own.map(|own| notes(own, indent)).unwrap_or_default();
            format!(r#"<div class="{class}" id="line-{number}"><span>{number}</span><code>{code}{cut}</code></div>{notes}"#)
        });
        let unlisted = unlisted.iter().map(|(position, own)| {
            let place = position
                .map_or("without a location".to_owned(), |position| escape(&position.to_string()));
            format!(
                r#"<div class="line noted"><span></span><code>{place}</code></div>{}"#,
                notes(own, 0)
            )
        });
        format!("<div class=\"listing\">\n{}\n</div>", lines.chain(unlisted).join("\n"))
    }

    fn ranking(&self, ranking: &Ranking) -> String {
        let rows = ranking.layers.iter().take(ranking::MOST_LAYERS).map(|report| {
            let (layer, share) = (&report.layer, escape(&ranking::share(report)));
            let (place, op) = (self.link(layer.position.as_ref()), escape(&format!("{} {}", layer.op, layer.shapes)));
            let own = notes(&Vec::from_iter(&report.notes), 0);
            format!(r#"<div class="line noted"><span></span><code>{place}: {op}: {share}</code></div>{own}"#)
        });
        format!(
            "<h2>The costliest layers of @{}</h2>\n<div class=\"listing\">\n{}\n</div>\n",
            escape(&ranking.function),
            rows.format("\n")
        )
    }

    fn link(&self, position: Option<&SourcePosition>) -> String {
        match position {
            Some(position) if self.is_listed(position) => {
                format!(r##"<a href="#line-{0}">line {0}</a>"##, position.line)
            }
            Some(position) => escape(&position.to_string()),
            None => "an unknown line".to_owned(),
        }
    }

    fn schedule(&self, schedule: &Schedule) -> String {
        let statements = schedule.statements.iter().map(|(name, position)| {
            format!("<code>{}</code> is {}", escape(name), self.link(position.as_ref()))
        });
        format!(
            "<article><h3>The loops from {}</h3>\n{}\n<details open><summary>Schedule tree</summary><p>{}.</p><pre>{}</pre></details></article>",
            self.link(Some(&schedule.position)),
            schedule.pictures.iter().map(|picture| self.figure(picture)).join("\n"),
            statements.format(", "),
            escape(&schedule.tree),
        )
    }

    fn figure(&self, picture: &Picture) -> String {
        let named = |looped: &SourceLoop| {
            format!(
                "<code>{}</code> ({})",
                escape(&self.counter(looped)),
                self.link(looped.position.as_ref())
            )
        };
        let mut axes =
            Vec::from_iter(picture.down.iter().map(|down| format!("{} down", named(down))));
        axes.push(format!("{} across", named(&picture.across)));
        axes.extend(
            picture.fixed.iter().map(|(looped, value)| format!("at {} = {value}", named(looped))),
        );
        let sizes = picture
            .sizes
            .iter()
            .map(|(name, value)| format!("{} = {value}", escape(name)))
            .join(", ");
        let sizes = if sizes.is_empty() {
            sizes
        } else {
            format!(" Drawn for the run-time sizes {sizes}.")
        };

        let names = [
            picture.down.as_ref().map(|down| self.counter(down)),
            Some(self.counter(&picture.across)),
        ]
        .map(|name| escape(&name.unwrap_or_default()));
        let tiles = match (picture.overview.tiles, picture.is_whole) {
            (0 | 1, _) => "All iterations",
            (_, true) => "All tiles, which run from blue to yellow",
            (_, false) => "The first tiles, which run from blue to yellow",
        };
        let kinds = picture.arrows.iter().map(|arrow| arrow.kind).sorted().dedup();
        let legend = kinds
            .map(drawing::kind_names)
            .map(|(class, text)| format!(r#"<span class="key {class}">{text}</span>"#))
            .join(" ");
        let legend = if legend.is_empty() {
            "no dependence between near neighbours".to_owned()
        } else {
            legend
        };
        format!(
            r#"<figure><figcaption>{}.{sizes}</figcaption><div class="panels"><div>{}<p>{tiles}</p></div><div>{}<p>The first iterations; {legend}</p></div></div></figure>"#,
            axes.join(", "),
            drawing::overview(picture, &names),
            drawing::corner(picture, &names),
        )
    }

    /// The name of a loop's induction variable in the source.
    fn counter(&self, looped: &SourceLoop) -> String {
        let line = looped
            .position
            .as_ref()
            .and_then(|position| self.source.line(position))
            .unwrap_or_default();
        let name = line
            .split_once(".for ")
            .and_then(|(_, rest)| rest.split([' ', '=']).find(|word| word.starts_with('%')));
        let name =
            name.or_else(|| polyhex::c::counter_name(&line, looped.position.as_ref()?.column));
        name.map_or_else(|| format!("loop {}", looped.dimension), String::from)
    }
}

fn notes(notes: &[&Note], indent: usize) -> String {
    let items = notes.iter().map(|note| {
        format!(
            r#"<li><b class="{0}">{0}</b><span>{1}</span></li>"#,
            label(note.kind),
            escape(&note.text)
        )
    });
    format!(r#"<ul class="notes" style="--indent:{indent}">{}</ul>"#, items.format(""))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
