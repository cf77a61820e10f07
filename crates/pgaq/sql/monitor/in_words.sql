-- A span of time for a finding to quote, in the largest unit of which it has at least two.
create or replace function pgaq_gate.in_words(span interval) returns text
language sql immutable as $$
  select case
    when seconds < 2 * a_minute then seconds || ' s'
    when seconds < 2 * an_hour then seconds / a_minute || ' min'
    when seconds < 2 * a_day then seconds / an_hour || ' h'
    else seconds / a_day || ' days'
  end
  from (values (extract(epoch from span)::bigint, 60, 3600, 86400))
    units (seconds, a_minute, an_hour, a_day)
$$;
