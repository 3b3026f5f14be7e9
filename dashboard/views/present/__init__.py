"""The Present page: what do I show the people who sign off?"""
