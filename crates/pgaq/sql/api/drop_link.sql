create or replace function pgaq.drop_link(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l pgaq_private.links;
  used_by text;
begin
  perform pgaq_private.require_owner('drop a link');
  l := pgaq_private.link_named(coalesce(name, ''));
  select min(q.name) into used_by from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id where r.link_id = l.id;
  if used_by is not null then
    raise exception 'link "%" is used by a route of queue "%"', name, used_by
      using errcode = 'AQ010', hint = 'Drop the route first, with pgaq.drop_route.';
  end if;
  delete from pgaq_private.links where id = l.id;
end $$;
comment on function pgaq.drop_link is 'Drops a link that no route uses, with its schedules';
