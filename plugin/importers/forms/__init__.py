"""Works out which question of a review form is which, whatever the platform."""
