create or replace function pgaq.alter_ring(
  name text, max_message_bytes int default null, on_failure text default null, warn_percent int default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_queue(name, 'manage'));
begin
  if max_message_bytes < 1 then
    raise exception 'ring "%": max_message_bytes is %', name, max_message_bytes using errcode = 'AQ006', hint = 'Give a positive size.';
  elsif on_failure not in ('exception_queue', 'hold') then
    raise exception 'ring "%": on_failure is "%"', name, on_failure using errcode = 'AQ006', hint = 'Use exception_queue or hold.';
  elsif warn_percent not between 1 and 100 then
    raise exception 'ring "%": warn_percent is %', name, warn_percent using errcode = 'AQ006', hint = 'Give 1 to 100.';
  end if;
  perform pgaq_gate.check_limit(name, 'max_message_bytes', max_message_bytes, 'payload_bytes');
  update pgaq_private.rings was set
    max_message_bytes = coalesce(max_message_bytes, was.max_message_bytes),
    on_failure = coalesce(on_failure, was.on_failure),
    warn_percent = coalesce(warn_percent, was.warn_percent)
  where was.id = r.id;
  perform setval(r.allowance, 0);
end $$;
comment on function pgaq.alter_ring is 'Changes those of a ring''s own settings that are given';
