-- The end of every install that changes something. PostgreSQL lets PUBLIC call a new function,
-- and applies the owner's default privileges. pgaq lets in only the roles that have a right on some
-- queue.
select pgaq_private.revoke_defaults_from_new();
select pgaq_private.revoke_public();
select pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
