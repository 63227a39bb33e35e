"""Small synthetic tables in the published layouts, and the rows that come of them."""

from toxcurate.datasets.rows import labelled_rows

MOB = """videoID,startingTimeStamp,endingTimeStamp,is_loud,videoClass,audioClass
-bcdefghi_0,0,10,yes,1,1
-bcdefghi_0,30,40,not-sure,0,1
Abcdefghij0,10,20,no,0,0
"""


DETOXY = """Dataset,FileName,text,label2a,Starting,Ending
Social-IQ,talk_trimmed-out1,"Oh, café
closed",1,0:00:01,0:00:02
IEMOCAP,Ses05F_impro08_M000,=1+1,0,,
CMU-MOSEI,show_3,'Tis fine,0,20.5,21.5
LJ Speech,LJ040-0151,not held here,0,,
"""


def rows(workspace, *columns):
    frame = labelled_rows(workspace, masked=False).frame[list(columns)]
    return sorted(map(tuple, frame.astype(object).where(frame.notna(), None).to_numpy()), key=repr)
