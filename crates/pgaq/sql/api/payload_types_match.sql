create or replace function pgaq.payload_types_match(queue text, to_queue text, link text default null, as_type regtype default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  here constant text := pgaq_private.shape(coalesce(as_type, (pgaq_private.open_queue(queue, 'any')).payload_type));
  there text;
begin
  if link is null then
    return here = pgaq_private.shape((pgaq_private.open_queue(to_queue, 'any')).payload_type);
  end if;
  perform pgaq_private.require_owner('look behind a link');
  there := (pgaq_private.far_shapes(pgaq_private.link_named(link))).shapes ->> to_queue;
  if there is null then
    raise exception 'queue "%" does not exist behind link "%"', left(to_queue, 200), link
      using errcode = 'AQ001', hint = 'The link''s role needs a right on it. A daemon learns of a new queue there within a few seconds.';
  end if;
  return here = there;
end $$;
comment on function pgaq.payload_types_match is 'Whether two queues'' payload types have the same structure; as_type is what a transformation makes of the first';
