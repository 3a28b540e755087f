from django.urls import path

from . import own_keys, views

urlpatterns = [
    path("", views.guide, name="models"),
    path("keys/", own_keys.keys, name="own_keys"),
    path("keys/<int:pk>/", own_keys.key, name="own_key"),
    path("offer/", views.offer, name="model_offer"),
    path("built-in/<str:name>/", views.try_built_in, name="try_built_in"),
    path("trials/<slug:trial_id>/", views.trial, name="model_trial"),
]
