"""The page's style sheet. Every rule is under .omi, so that the same HTML can sit in a notebook."""

STYLE = """
.omi { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 66rem;
  margin: 0 auto; padding: 0.5rem 0.8rem 2rem; overflow-wrap: anywhere; }
.omi h1 { font-size: 1.5rem; line-height: 1.2; }
.omi h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ddd; }
.omi p { max-width: 46rem; }
.omi .note, .omi .data, .omi nav ul ul { font-size: 0.85rem; }
.omi .note { color: #444; }
.omi .warning { border-left: 4px solid #1a1a1a; padding-left: 0.8rem; }
.omi nav ul { margin: 0; padding-left: 1.2rem; list-style: none; }
.omi nav summary { margin-left: -1rem; }
.omi .charts { display: grid; gap: 1.5rem 2rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
.omi figure { margin: 0; min-width: 0; }
.omi figure.wide { grid-column: 1 / -1; }
.omi figcaption, .omi h3 { font-size: 1rem; font-weight: 600; margin: 0.3rem 0; }
.omi h3 { margin-top: 1.5rem; }
.omi .data { font-weight: 400; white-space: nowrap; }
.omi svg { width: 100%; max-width: 32rem; height: auto; }
.omi .wide svg { max-width: 56rem; }
.omi .scroll { overflow-x: auto; }
.omi .scroll.long { max-height: 85vh; }
.omi table { border-collapse: separate; border-spacing: 0; font-size: 0.9rem;
  font-variant-numeric: tabular-nums; }
.omi th, .omi td { padding: 0.15rem 0.5rem; white-space: pre; text-align: left;
  vertical-align: top; background: #fff; }
.omi .right { text-align: right; }
.omi .prose { white-space: pre-wrap; }
.omi tbody tr:nth-child(even) > * { background: #f4f4f4; }
.omi thead th { position: sticky; top: 0; z-index: 1; vertical-align: bottom;
  border-bottom: 1px solid #888; }
.omi .name { position: sticky; left: 0; border-right: 1px solid #ddd; }
.omi thead .name { z-index: 2; }
.omi tbody .name { font-weight: 400; }
.omi .name div, .omi thead div { width: max-content; max-width: min(24rem, 34vw);
  white-space: pre-wrap; }
.omi thead div { max-width: min(9rem, 30vw); }
.omi thead .right div { margin-left: auto; }
.omi .heading div { position: sticky; left: 0.5rem; width: max-content; max-width: 90vw;
  white-space: pre-wrap; padding-top: 0.4rem; }
.omi pre { background: #f4f4f4; padding: 0.6rem; white-space: pre-wrap; }
"""
