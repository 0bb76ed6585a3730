//! A comparison as one HTML page, which needs nothing else and has no scripts.

use std::fmt::{self, Write};

use html_escape::encode_safe as escaped;
use refcl_checks::{Mark, OutputFormat};

use super::buffer::{Map, Ruled};
use super::comparison::{Comparer, Comparison, Verdict};
use super::text;

const SIGNATURE: &str = "<!DOCTYPE html>\n<!-- refcl comparison, version 1 -->\n";
pub const FORMAT: OutputFormat =
    OutputFormat { noun: "page", mark: Mark::StartsWith(SIGNATURE.as_bytes()) };

/// The launches that are shown in full, the worst first. The rest have a row in the table.
const MOST_DETAILED: usize = 100;
/// The size of a chart in its own units, in which the allowed range is the middle third.
const CHART: [f64; 2] = [480.0, 240.0];

pub fn render(comparer: &Comparer, comparisons: &[Comparison]) -> Result<String, fmt::Error> {
    let mut page = format!(
        "{SIGNATURE}<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>refcl comparison</title><style>{}{}</style>\n<h1>Are the device's results legal?</h1><p>{}</p>\n",
        refcl_explain::PAGE_STYLE,
        include_str!("page.css"),
        escaped(&text::summary(&comparer.subject, comparisons)),
    );
    comparer
        .warnings
        .iter()
        .try_for_each(|it| writeln!(page, "<p class=\"note\">Warning: {}</p>", escaped(it)))?;
    let mut ordered: Vec<_> = comparisons
        .iter()
        .filter(|it| it.verdict != Verdict::Identical || !it.findings.is_empty())
        .collect();
    ordered.sort_by_key(|it| std::cmp::Reverse((it.verdict.is_wrong(), it.verdict)));
    if ordered.len() > 1 {
        page += "<table class=\"verdicts\"><tr><th>Verdict<th>Kernel<th>Launch</tr>\n";
        for (index, Comparison { verdict, kernel, path, .. }) in ordered.iter().enumerate() {
            let path = escaped(&path.to_string_lossy()).into_owned();
            let link = if index < MOST_DETAILED {
                format!("<a href=\"#launch{index}\">{path}</a>")
            } else {
                path
            };
            writeln!(page, "<tr><td>{}<td>{}<td>{link}</tr>", badge(*verdict), escaped(kernel))?;
        }
        page += "</table>\n";
    }
    ordered
        .iter()
        .take(MOST_DETAILED)
        .enumerate()
        .try_for_each(|(index, it)| launch(&mut page, index, it))?;
    page += "<footer>Illegal means that no device that follows the specification can give the result. Legal means that \
             it lies within the range that the bounds of the kernel's operations allow.</footer></html>\n";
    Ok(page)
}

fn class(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Identical => "same",
        _ if verdict.is_wrong() => "wrong",
        _ if verdict.is_open() => "open",
        _ => "right",
    }
}

fn badge(verdict: Verdict) -> String {
    format!("<span class=\"badge {}\">{}</span>", class(verdict), verdict.name())
}

fn lines(page: &mut String, lines: Vec<String>) -> fmt::Result {
    if lines.is_empty() {
        Ok(())
    } else {
        writeln!(page, "<pre>{}</pre>", escaped(&lines.join("\n")))
    }
}

fn launch(page: &mut String, index: usize, comparison: &Comparison) -> fmt::Result {
    let Comparison { path, kernel, verdict, buffers, .. } = comparison;
    let title = format!("{kernel} in {}", path.display());
    writeln!(
        page,
        "<section id=\"launch{index}\"><h2>{} {}</h2>",
        badge(*verdict),
        escaped(&title)
    )?;
    lines(page, text::before_buffers(comparison))?;
    for buffer in buffers {
        lines(page, text::buffer(buffer))?;
        if let Some(judgement) = &buffer.judgement {
            *page += "<div class=\"figures\">";
            map(page, &buffer.name, &judgement.map)?;
            chart(page, &buffer.name, &judgement.drawn)?;
            *page += "</div>\n";
        }
    }
    lines(page, text::after_buffers(comparison))?;
    writeln!(page, "</section>")
}

fn map(
    page: &mut String,
    name: &str,
    Map { row_length, cell: [across, down], size: [width, height], cells }: &Map,
) -> fmt::Result {
    let name = escaped(name);
    write!(
        page,
        "<figure><svg class=\"map\" viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"Map of {name}\">"
    )?;
    for verdict in [Verdict::Legal, Verdict::NotDecided, Verdict::Illegal] {
        // The shapes differ as well as the colours.
        let shape = match verdict {
            Verdict::Legal => "m.3 .3h.4v.4h-.4z",
            Verdict::NotDecided => "m0 1l.5-1l.5 1z",
            _ => "h1v1h-1z",
        };
        let marked = cells.iter().enumerate().filter(|it| *it.1 == verdict);
        let path: String =
            marked.map(|(at, _)| format!("M{} {}{shape}", at % width, at / width)).collect();
        write!(page, "<path class=\"{}\" d=\"{path}\"/>", class(verdict))?;
    }
    let cell = if across * down > 1 {
        format!(", and a mark for the worst of each {across} by {down}")
    } else {
        String::new()
    };
    write!(
        page,
        "</svg><figcaption>Where {name} differs, with {row_length} elements to a row{cell}: <span class=\"wrong\">■ illegal</span>, \
         <span class=\"open\">▲ not decided</span>, <span class=\"right\">▪ legal</span>.</figcaption></figure>"
    )
}

fn chart(page: &mut String, name: &str, drawn: &[Ruled]) -> fmt::Result {
    if drawn.is_empty() {
        return Ok(());
    }
    let [width, height] = CHART;
    let third = height / 3.0;
    write!(
        page,
        "<figure><svg class=\"chart\" viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"Errors against their ranges\">\
         <rect class=\"band\" y=\"{third}\" width=\"{width}\" height=\"{third}\"/><text x=\"4\" y=\"{}\">greatest allowed</text>\
         <text x=\"4\" y=\"{}\">least allowed</text>",
        third + 14.0,
        2.0 * third - 5.0
    )?;
    for (index, number) in drawn.iter().enumerate() {
        let Some(allowed) = number.allowed else { continue };
        let [low, high, value] = [allowed.low, allowed.high, number.actual].map(|it| it.to_f64());
        // Outside the range, the scale is logarithmic in ULPs, and ends at 2 to the 32.
        let beyond =
            0.1 + 0.85 * (number.excess.unwrap_or(u64::MAX) as f64).log2().min(32.0) / 32.0;
        let level = match number.verdict {
            Verdict::Illegal if value < low => -beyond,
            Verdict::Illegal => 1.0 + beyond,
            _ => Some((value - low) / (high - low)).filter(|it| it.is_finite()).unwrap_or(0.5),
        };
        let (x, y) = ((index as f64 + 0.5) / drawn.len() as f64 * width, (2.0 - level) * third);
        let title = escaped(&format!("{name}{}", text::ruled(number))).into_owned();
        write!(
            page,
            "<circle class=\"{}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\"><title>{title}</title></circle>",
            class(number.verdict)
        )?;
    }
    write!(
        page,
        "</svg><figcaption>{} of the numbers that differ, in order, each against its own range. Outside it, the scale is \
         logarithmic. Point at one for its values.</figcaption></figure>",
        drawn.len()
    )
}
