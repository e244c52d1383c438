//! Sizes past which input is refused. `docs/formats.md` states them.

/// Columns in one file. Also Excel's own limit.
pub const COLUMNS: usize = 16_384;
/// Bytes in one cell.
pub const CELL_BYTES: usize = 1 << 20;
/// Bytes in one row. A longer one is nearly always a quote that was never closed.
pub const ROW_BYTES: usize = 32 << 20;
/// Rows in one table or history, which are numbered in 32 bits.
pub const ROWS: usize = 2_000_000_000;
/// Bytes of distinct text in one column, which is addressed in 32 bits.
pub const COLUMN_TEXT_BYTES: usize = 3 << 30;
/// Bytes that a workbook may unpack to; a sheet is held in memory whole.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// Cells in one sheet, counting each row up to its last value.
pub const SHEET_CELLS: usize = 50_000_000;
/// A gzip file or a workbook may unpack to this many times its size (real exports reach about 20) ...
pub const PACKING_RATIO: u64 = 200;
/// ... or to this many bytes, whichever is more. A Parquet file may hold as many cells.
pub const UNPACKED_FLOOR: u64 = 64 << 20;
/// A Parquet file may hold this many rows for each of its bytes (a column of ids alone takes a byte a row) ...
pub const PARQUET_ROWS_PER_BYTE: u64 = 4;
/// ... or this many rows, whichever is more.
pub const PARQUET_ROWS_FLOOR: u64 = 2_000_000;
/// The pages of a Parquet file may unpack to this many times what a gzip file may, as padded text packs very well.
pub const PARQUET_PAGE_FACTOR: u64 = 4;
/// Features generated when none are declared.
pub const GENERATED_FEATURES: usize = 10_000;
/// Days in a window, a horizon or an offset.
pub const DAYS: i32 = 36_500;

/// What `packed` bytes may unpack to.
pub fn unpacked(packed: u64) -> u64 {
    packed.saturating_mul(PACKING_RATIO).max(UNPACKED_FLOOR)
}
