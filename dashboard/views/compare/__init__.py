"""The Compare page: is A really better than B?"""
