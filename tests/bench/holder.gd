extends Node2D

var item: Resource
