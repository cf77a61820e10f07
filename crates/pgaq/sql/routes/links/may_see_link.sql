-- The owner of pgaq sees every link. Others see those that their own queues' routes use, which is
-- what their daemon needs.
create or replace function pgaq_private.may_see_link(link_id int)
returns boolean language sql stable as $$
  select pgaq_private.is_owner() or exists (
    select from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id
    where r.link_id = may_see_link.link_id and pgaq_private.may(q.rights, 'manage'))
$$;
