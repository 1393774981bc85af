//! How `bench --profile` and `explain` write a layer.

use polyhex::Layer;

/// Such as `model.mlir:12:10: linalg.matmul 8x16xf32, 16x4xf32 -> 8x4xf32 "dense1"`.
pub fn heading(layer: &Layer) -> String {
    let place = layer.position.as_ref().map_or("unknown place".to_owned(), ToString::to_string);
    let name = layer.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
    let text = format!("{place}: {} {}", layer.op, layer.shapes);
    text.trim_end().replace(char::is_control, " ") + &name
}

/// Such as `1 layer` or `3 layers`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
