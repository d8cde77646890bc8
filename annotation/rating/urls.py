from django.urls import URLPattern

pages: list[URLPattern] = []
endpoints: list[URLPattern] = []
public: list[URLPattern] = []
