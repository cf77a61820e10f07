create or replace function pgaq.drop_link(name text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l constant pgaq_private.links := pgaq_private.open_link(name, 'drop a link');
  used_by constant text := (
    select min(q.name)
    from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id
    where r.link_id = l.id);
begin
  if used_by is not null then
    raise exception 'link "%" is used by a route of queue "%"', name, used_by
      using errcode = 'AQ010', hint = 'Drop the route first, with pgaq.drop_route.';
  end if;
  delete from pgaq_private.links where id = l.id;
exception when foreign_key_violation then
  -- The route was committed after this transaction looked.
  raise exception 'link "%" is used by a new route', name
    using errcode = 'AQ010', hint = 'Drop the route first, with pgaq.drop_route.';
end $$;

comment on function pgaq.drop_link is $doc$
Drops a link that no route uses, and the propagation schedules that name it.

Only the owner of pgaq may call it. It raises `AQ101` if the link does not exist, and `AQ010` if a
route uses it.
$doc$;
