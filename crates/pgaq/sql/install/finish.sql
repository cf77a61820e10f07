-- The end of every install that changes something. PostgreSQL lets PUBLIC call a new function,
-- and pgaq lets the roles that have a right on some queue.
select pgaq_private.revoke_public();
select pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
