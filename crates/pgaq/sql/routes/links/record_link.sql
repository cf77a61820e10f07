-- A daemon's report on a link: the far end's pgaq_gate.queue_shapes, or why it has none. It counts
-- from when the look began, since the far end may have changed after that. A report is dropped if
-- the URL has changed meanwhile, or someone is changing the link.
create or replace function pgaq_gate.record_link(
  link text, tried_url text, found_shapes jsonb, error text, took interval default '0'
) returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  update pgaq_private.links
  set checked_at = clock_timestamp() - took,
    shapes = pgaq_private.restore_characters(found_shapes::text)::jsonb,
    last_error = pgaq_private.error_text(error)
  where id = (
    select id from pgaq_private.links
    where name = link and url = tried_url and pgaq_private.may_see_link(id)
    for no key update skip locked)
$$;
