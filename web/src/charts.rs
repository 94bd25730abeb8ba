//! Charts with axes, as SVG.
