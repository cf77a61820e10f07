-- pgaq.history_N: the segment that this connection last used for a history of about 2^N seconds.
-- It is only a hint, which is checked at each use.

create or replace function pgaq_private.history_setting(keep interval)
returns text language sql immutable as $$
  select 'pgaq.history_' || (ln(date_part('epoch', keep) + 1) / ln(2::float8))::int::text
$$;

create or replace function pgaq_private.saved_history_segment(keep interval)
returns int language sql stable as $$
  select nullif(current_setting(pgaq_private.history_setting(keep), true), '')::int
$$;

create or replace function pgaq_private.save_history_segment(keep interval, segment int)
returns text language sql as $$
  select set_config(pgaq_private.history_setting(keep), segment::text, false)
$$;
