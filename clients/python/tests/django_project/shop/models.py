from django.db import models


class Receipt(models.Model):
    order = models.IntegerField(unique=True)
    lines = models.JSONField(default=list)
    made_at = models.DateTimeField(auto_now_add=True)
