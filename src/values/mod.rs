//! What a cell's text means: numbers, times, ids, levels and names.

mod amounts;
mod cell;
pub mod company;
mod currency;
mod dictionary;
mod duration;
mod encoding;
mod instant;
pub mod key;
mod keyword;
pub mod names;
mod number;
mod period;
mod rows;
mod spelling;
mod stamp;
pub mod text;
mod typing;
mod unicode;
mod zone;

pub use amounts::{currency_columns, is_currency_column};
pub use cell::{Cell, Kind, Levels, Values, mode, rounding};
pub use currency::{currencies_differ, mixed_currencies};
pub use dictionary::{Dictionary, RUN};
pub use duration::{DAYS_PER_MONTH, duration_days};
pub use encoding::CodePage;
pub use instant::{ALWAYS, DAY, Instant, NEVER, SECOND, as_cutoff, is_date_only, naive, now, show_clock, today};
pub use keyword::keyword;
pub use number::{Decimal, ROUNDER, formatted_number, plain_number, widened};
pub use period::{period_end, periods};
pub use rows::{NONE, group_by, group_mapped, in_order, in_waves, map_all, pick, rows_where, sort_u32, spread};
pub use spelling::Spelling;
pub use stamp::{DateOrder, SERIAL_OF_1970, Stamp};
pub use typing::{
    Conventions, Locale, Unclear, as_levels, boolean, dated, interpret, is_null, is_placeholder, settle_order,
};
pub use zone::Zone;
