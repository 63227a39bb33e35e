from toxcurate.text.sounds_alike import rough_spelling as sound_alike

__all__ = ["sound_alike"]
