-- A null name, which stands for this database, gives a row of nulls.
create or replace function pgaq_private.link_named(link text) returns pgaq_private.links
language plpgsql stable as $$
declare
  l pgaq_private.links;
begin
  select * into l from pgaq_private.links where name = link;
  if link is not null and not found then
    raise exception 'link "%" does not exist', left(link, 200)
      using errcode = 'AQ101', hint = 'pgaq.links lists them, and pgaq.create_link makes one.';
  end if;
  return l;
end $$;

create or replace function pgaq_private.may_see_link(link_id int) returns boolean
language sql stable as $$
  select pgaq_private.is_owner() or exists (
    select from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id
    where r.link_id = may_see_link.link_id and pgaq_private.may(q.rights, 'manage'))
$$;

create or replace function pgaq_gate.links()
returns table (name text, url text, created_at timestamptz, checked_at timestamptz, last_error text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select name, url, created_at, checked_at, last_error from pgaq_private.links where pgaq_private.may_see_link(id)
$$;
